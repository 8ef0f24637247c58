// Finding the login for a registry in Docker's configuration format. JSON may have a BOM and CRLF
// line ends. No error quotes a credential.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/base/secret.h"
#include "internal/oci/address.h"

namespace flux::oci {

struct Credential {
  std::string username;
  Secret password;
  Secret identity_token;  // an OAuth refresh token, which the token service exchanges
  Secret registry_token;  // sent to the registry as it is

  bool operator==(const Credential&) const = default;
};

// The entry that Flux would use from a pull Secret's .dockerconfigjson or .dockercfg, or nothing.
// A key may have a scheme, wildcards in the labels of its host, and a prefix of the repository. Of
// the keys that match, the last in byte order wins, which puts a longer path before a shorter one
// and a name before a wildcard. Never runs a credential helper. kInvalid if `json` or any of its
// entries is malformed, since Flux then refuses the whole Secret.
Result<std::optional<Credential>> FindInDockerConfig(std::string_view json, const Address& address);

// The login that this machine has, or nothing. Reads the first file that exists of
// $DOCKER_CONFIG/config.json (by default in ~/.docker), $REGISTRY_AUTH_FILE and
// $XDG_RUNTIME_DIR/containers/auth.json. If that names a credential helper for the host, or for all
// hosts, runs the helper. kInvalid for a malformed file; kFailed if the helper is missing or fails.
Result<std::optional<Credential>> FindLocalCredential(const Context& context,
                                                      const Address& address);

}  // namespace flux::oci
