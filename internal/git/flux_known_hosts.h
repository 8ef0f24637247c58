// source-controller reads known_hosts in its own way. It keeps only a host's first key of each
// type. It offers the server every type in the file, whichever host that is for, in random order.
// It matches names as Go does, and rejects the whole file over one key of an unknown type.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/crypto/known_hosts.h"

namespace flux::git {

// "ssh-rsa" for each of RSA's algorithms. The others are named as their keys are.
std::string HostKeyType(std::string_view algorithm);

// What has been seen of a server.
struct ServerKeys {
  std::vector<std::string> algorithms;      // all that it offers for host keys
  std::vector<crypto::SshPublicKey> shown;  // the keys that it has shown so far
};

// What a known_hosts file leaves open about one host.
struct HostKeyDoubts {
  std::vector<std::string> types_with_several_keys;
  bool has_other_types = false;  // of which only other hosts have keys

  bool empty() const { return types_with_several_keys.empty() && !has_other_types; }
};

// `name` is a crypto::KnownHostName(). kInvalid if the text cannot be read.
Result<HostKeyDoubts> FindDoubts(std::string_view known_hosts, std::string_view name);

// The text without those of the host's keys that `server` has not shown. It must have been asked
// for every type.
Result<std::string> WithoutOutdatedKeys(std::string_view known_hosts, std::string_view name,
                                        const ServerKeys& server);

// The text with the fewest edits that let source-controller reach the host. It trusts no key that
// `known_hosts` does not, and is `known_hosts` itself if that will do. With no `server`, the host
// is assumed to have every type of key, and its first trusted key of each type.
Result<std::string> KnownHostsForFlux(std::string_view known_hosts, std::string_view name,
                                      const std::optional<ServerKeys>& server);

}  // namespace flux::git
