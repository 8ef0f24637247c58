#include "internal/source/reader.h"

#include "internal/base/encoding.h"
#include "internal/base/url.h"
#include "internal/kube/object.h"

namespace flux::source {

using document::Node;

Result<Node> Reader::SecretOf(const Node& source, std::string_view field) const {
  const std::string& name = source["spec"][field]["name"].AsString();
  if (name.empty()) return Node();
  const std::string ns = kube::ObjectRef::Of(source).ns;
  Node secret = TRY(read_secret(ns, name));
  if (!secret.is_null()) return secret;
  return Fail(ErrorCode::kUnauthenticated, "Secret {}/{} does not exist", ns, name);
}

Result<Secret> Reader::ProxyOf(const Node& source) const {
  const Node secret = TRY(SecretOf(source, "proxySecretRef"));
  const std::string address = SecretValue(secret, "address");
  const std::string user = SecretValue(secret, "username");
  const Result<Url> url = ParseUrl(address);
  if (!url || user.empty()) return Secret(address);
  return Secret(fmt::format("{}://{}:{}@{}", url->scheme, PercentEncode(user),
                            PercentEncode(SecretValue(secret, "password")), url->Authority()));
}

std::string SecretValue(const Node& secret, std::string_view key) {
  return Base64Decode(secret["data"][key].AsString()).value_or("");
}

}  // namespace flux::source
