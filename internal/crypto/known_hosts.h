// OpenSSH's known_hosts format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/crypto/ssh_public_key.h"

namespace flux::crypto {

// "host" for port 22, and otherwise "[host]:port".
std::string KnownHostName(std::string_view host, int port);

// One line of a known_hosts file, as it bears on one host.
struct KnownHostLine {
  std::string text;
  std::string marker;  // such as "@revoked"; usually empty
  SshPublicKey key;    // empty on a blank line or a comment
  bool names_host = false;
  // Go minds the case of a name, and lets no wildcard stand for a port.
  bool names_host_in_go = false;
};

// `name` is a KnownHostName(). kInvalid, naming the line, if one cannot be read.
Result<std::vector<KnownHostLine>> ParseKnownHosts(std::string_view known_hosts,
                                                   std::string_view name);

// The keys that `known_hosts` trusts for a KnownHostName(). Understands lists, wildcards, negation,
// hashed names and @revoked. Host certificates are not supported, so @cert-authority lines are
// passed over. kInvalid, naming the line, if one cannot be read.
Result<std::vector<SshPublicKey>> TrustedHostKeys(std::string_view known_hosts,
                                                  std::string_view name);

}  // namespace flux::crypto
