#include "internal/manifests/secrets.h"

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::manifests {

using document::Node;

namespace {

using Entry = std::pair<std::string_view, std::string_view>;

Node MakeSecret(std::string_view name, std::string_view namespace_name, std::string_view type,
                std::initializer_list<Entry> entries) {
  Node data = Node::Map();
  for (const auto& [key, value] : entries) {
    if (!value.empty()) data.Ensure(key) = Base64Encode(value);
  }
  return Node::Map({{"apiVersion", "v1"},
                    {"kind", "Secret"},
                    {"metadata", Node::Map({{"name", name}, {"namespace", namespace_name}})},
                    {"type", type},
                    {"data", std::move(data)}});
}

}  // namespace

Node SourceSecret(std::string_view name, std::string_view namespace_name,
                  const SourceCredentials& credentials) {
  // source-controller refuses a user name that has no password.
  const bool is_basic = !credentials.password.empty() && credentials.identity.empty();
  return MakeSecret(name, namespace_name, "Opaque",
                    {{"username", is_basic ? std::string_view(credentials.username) : ""},
                     {"password", credentials.password.Reveal()},
                     {"bearerToken", credentials.bearer_token.Reveal()},
                     {"ca.crt", credentials.ca_pem},
                     {"identity", credentials.identity.Reveal()},
                     {"identity.pub", credentials.identity_pub},
                     {"known_hosts", credentials.known_hosts},
                     {"githubAppID", credentials.github_app_id},
                     {"githubAppInstallationID", credentials.github_app_installation_id},
                     {"githubAppPrivateKey", credentials.github_app_private_key.Reveal()},
                     {"githubAppBaseURL", credentials.github_app_base_url}});
}

Result<Node> PullSecret(std::string_view name, std::string_view namespace_name,
                        std::string_view registry, const Secret& credentials) {
  const auto parts = Cut(credentials.Reveal(), ":");
  if (!parts || parts->first.empty() || parts->second.empty()) {
    return Fail(ErrorCode::kInvalid, "registry credentials must have the form user:password");
  }
  Node config;
  config.Ensure({"auths", registry}) = Node::Map({{"username", parts->first},
                                                  {"password", parts->second},
                                                  {"auth", Base64Encode(credentials.Reveal())}});
  // Escaped as Go escapes them, so that a Secret which flux wrote reads as unchanged.
  std::string json = document::ToJson(config);
  for (const auto& [from, to] : {Entry("&", "\\u0026"), {"<", "\\u003c"}, {">", "\\u003e"}}) {
    json = ReplaceAll(json, from, to);
  }
  return MakeSecret(name, namespace_name, "kubernetes.io/dockerconfigjson",
                    {{".dockerconfigjson", json}});
}

}  // namespace flux::manifests
