// libssh2, made to honour a Context. For one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "internal/git/ssh_identity.h"
#include "internal/git/transport.h"
#include "internal/git/tunnel.h"

struct _LIBSSH2_SESSION;  // NOLINT(bugprone-reserved-identifier)

namespace flux::git {

class SshSession : public std::enable_shared_from_this<SshSession> {
 public:
  // Exchanges keys. The caller must check host_key() before it goes on. `host_key_algorithms` has
  // commas between its names. kInvalid if the server shares no algorithm with us.
  static Result<std::shared_ptr<SshSession>> Start(const Context& context, Tunnel tunnel,
                                                   const std::string& host_key_algorithms);
  explicit SshSession(Tunnel tunnel);
  SshSession(const SshSession&) = delete;
  SshSession& operator=(const SshSession&) = delete;
  ~SshSession();

  crypto::SshPublicKey host_key() const;
  // False once the connection has failed, or has been idle for so long that a firewall may have
  // dropped it silently.
  bool Usable() const;

  // Whether the server accepted the key.
  Result<bool> Authenticate(const Context& context, const std::string& user,
                            const SshIdentity& identity);

  // Runs `command`, with GIT_PROTOCOL set if `ask_version_2` and the server allows it, and reads
  // its greeting. If it ends without one, the error has the code `refusal` and quotes its stderr.
  // `ask_version_2` is cleared if the server cannot cope with the question.
  Result<std::unique_ptr<Conversation>> Run(const Context& context, const std::string& command,
                                            bool& ask_version_2, ErrorCode refusal,
                                            const PacketHandler& greeting);

 private:
  class Channel;

  // Repeats a libssh2 call for as long as it would block, and returns its result.
  Result<std::ptrdiff_t> Await(const Context& context, const std::function<std::ptrdiff_t()>& call);
  // Gives up the connection, after a libssh2 call has failed.
  std::unexpected<Error> Lost(std::string_view doing);
  // Keeps track of the connection, given the result of a Send() or Receive().
  std::ptrdiff_t Moved(std::ptrdiff_t count);

  Tunnel tunnel_;
  _LIBSSH2_SESSION* session_;
  TimePoint last_traffic_ = SystemClock().Now();
  bool lost_ = false;
};

}  // namespace flux::git
