#pragma once

#include <future>
#include <optional>
#include <stop_token>
#include <string>

#include "internal/git/ssh_handshake.h"

namespace flux::git {

// Learns one of a server's host keys in the background. A server shows one key for each handshake.
// OpenSSH blocks an address that often leaves without signing in, so the probe then signs in if it
// has an identity. Nobody waits for that but the destructor, and not for long.
class HostKeyProbe {
 public:
  struct Sighting {
    Result<crypto::SshPublicKey> key;
    SshOpening opening;
  };

  HostKeyProbe(SshRoute route, std::string user, std::optional<SshIdentity> identity);
  HostKeyProbe(const HostKeyProbe&) = delete;
  HostKeyProbe& operator=(const HostKeyProbe&) = delete;
  ~HostKeyProbe();

  // An error if the context ends first.
  Result<Sighting> Await(const Context& context) const;

 private:
  std::stop_source stop_;
  std::promise<Sighting> promised_;
  std::shared_future<Sighting> sighting_ = promised_.get_future();
  std::future<void> ended_;
};

}  // namespace flux::git
