// libssh2, made to honour a Context. For one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "internal/git/ssh_identity.h"
#include "internal/git/ssh_opening.h"
#include "internal/git/transport.h"
#include "internal/git/tunnel.h"

struct _LIBSSH2_CHANNEL;  // NOLINT(bugprone-reserved-identifier)
struct _LIBSSH2_SESSION;  // NOLINT(bugprone-reserved-identifier)

namespace flux::git {

class SshSession : public std::enable_shared_from_this<SshSession> {
 public:
  // Exchanges keys. The caller must check host_key() before it goes on. `host_key_algorithms` has
  // commas between its names. kInvalid if the server shares no algorithm with us. Sets `opening`
  // even if it fails.
  static Result<std::shared_ptr<SshSession>> Start(const Context& context, Tunnel tunnel,
                                                   const std::string& host_key_algorithms,
                                                   SshOpening& opening);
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
  // kUnavailable if the server allows no more channels, and the session is then of no more use.
  Result<std::unique_ptr<Conversation>> Run(const Context& context, const std::string& command,
                                            bool ask_version_2, ErrorCode refusal,
                                            const PacketHandler& greeting);

 private:
  class Channel;

  // Takes a step towards having `next_channel_`, and returns libssh2's result. Never blocks.
  int OpenNextChannel();
  // Sends as much of `outbox_` as the connection will take now.
  void Flush();
  std::unexpected<Error> ExplainMismatch(const SshOpening& opening,
                                         const std::string& host_key_algorithms);
  // Repeats a libssh2 call for as long as it would block, and returns its result.
  Result<std::ptrdiff_t> Await(const Context& context, const std::function<std::ptrdiff_t()>& call);
  // Gives up the connection, after a libssh2 call has failed.
  std::unexpected<Error> Lost(std::string_view doing);
  // Keeps track of the connection, given the result of a Send() or Receive().
  std::ptrdiff_t Moved(std::ptrdiff_t count);

  Tunnel tunnel_;
  _LIBSSH2_SESSION* session_;
  _LIBSSH2_CHANNEL* next_channel_ = nullptr;
  // What libssh2 has sent. It never sees a send block, so one call can be left waiting for its
  // reply while another is made.
  std::string outbox_;
  bool holding_replies_ = false;            // libssh2 is told that nothing has arrived
  std::optional<std::string> first_bytes_;  // received, while the handshake lasts
  TimePoint last_traffic_ = SystemClock().Now();
  bool lost_ = false;
};

}  // namespace flux::git
