// What this machine reads Flux's sources with.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/document/node.h"
#include "internal/source/git_settings.h"
#include "internal/source/repository.h"

namespace flux::oci {
class Registry;
struct Access;
}  // namespace flux::oci

namespace flux::source {

using OpenRegistry = std::function<Result<std::shared_ptr<oci::Registry>>(const oci::Access&)>;

struct Reader {
  // If this is configured, its settings have the credentials for every Git source. Otherwise each
  // source's own Secret does.
  Repository repository;
  OpenRemote open_remote;
  OpenRegistry open_registry;
  // Gives a Secret as it will be after the change, or null if there is none.
  std::function<Result<document::Node>(const std::string& ns, const std::string& name)> read_secret;

  // The Secret that a field of a source's spec, such as "secretRef", names. Null if it names none,
  // and kUnauthenticated if the Secret is missing.
  Result<document::Node> SecretOf(const document::Node& source, std::string_view field) const;
  // The URL, with any login, of the proxy in a source's proxySecretRef. Empty if it has none.
  Result<Secret> ProxyOf(const document::Node& source) const;
};

// The decoded value of a key of a Secret, or "".
std::string SecretValue(const document::Node& secret, std::string_view key);

}  // namespace flux::source
