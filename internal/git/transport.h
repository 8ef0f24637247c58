// How Git's protocol reaches a server. Nothing here retries a lost connection, and nothing here
// may be used by two threads at once.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/git/options.h"
#include "internal/git/packet.h"
#include "internal/git/patience.h"

namespace flux::git {

inline constexpr std::string_view kUploadPack = "git-upload-pack";
inline constexpr std::string_view kReceivePack = "git-receive-pack";

// One run of a service. It must not outlive its Transport, or be used again after an error.
class Conversation {
 public:
  virtual ~Conversation() = default;

  // Sends all of `request`, then reads until `reply` has had its last packet.
  virtual Status Exchange(const Context& context, std::string_view request,
                          const PacketHandler& reply) = 0;
  // As Exchange(), and tells the server that no other request will follow.
  virtual Status Finish(const Context& context, std::string_view request,
                        const PacketHandler& reply) {
    return Exchange(context, request, reply);
  }
  // Whether each exchange is served afresh, and not by one process that remembers the last.
  virtual bool stateless() const = 0;

  // The server's own explanation of a failed Exchange(), with no words of ours: an ERR packet, the
  // body of an HTTP error, or the stderr of an SSH command. Empty if it gave none.
  const std::string& server_error() const { return server_error_; }

 protected:
  std::string server_error_;
};

class Transport {
 public:
  virtual ~Transport() = default;

  // Starts a service and reads its greeting. Asks kUploadPack for version 2 of the protocol.
  virtual Result<std::unique_ptr<Conversation>> Begin(const Context& context,
                                                      std::string_view service,
                                                      const PacketHandler& greeting) = 0;
  // A conversation with kUploadPack that has had no greeting, or null if the transport needs one.
  virtual std::unique_ptr<Conversation> SkipGreeting() { return nullptr; }
  // As Remote::KnownHosts().
  virtual Result<std::string> KnownHosts(const Context& context, OutdatedPins outdated) = 0;
  // As Remote::ConnectEarly(). Any thread may call this one at any time.
  virtual void ConnectEarly() const {}

  // What the last kUnavailable meant.
  Outage outage() const { return outage_; }

 protected:
  Outage outage_ = Outage::kUnreached;
};

class EarlyHandshake;

// These check the settings, and do no network I/O.
Result<std::unique_ptr<Transport>> NewHttpTransport(const Access& access);
Result<std::unique_ptr<Transport>> NewSshTransport(const Access& access,
                                                   std::shared_ptr<EarlyHandshake> early);

}  // namespace flux::git
