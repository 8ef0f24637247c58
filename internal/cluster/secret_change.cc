#include "internal/cluster/secret_change.h"

#include <array>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/document/json.h"

namespace flux::cluster {
namespace {

constexpr std::array kCredentialKeys{"bearerToken",
                                     "ca.crt",
                                     "githubAppBaseURL",
                                     "githubAppID",
                                     "githubAppInstallationID",
                                     "githubAppInstallationOwner",
                                     "githubAppPrivateKey",
                                     "identity",
                                     "identity.pub",
                                     "known_hosts",
                                     "password",
                                     "username"};

// Other tools spell the same credential with other white space or key order.
bool SameValue(std::string_view key, const Node& desired, const Node& live) {
  const std::string wanted = Base64Decode(desired.AsString()).value_or("");
  const std::string found = Base64Decode(live.AsString()).value_or("");
  if (key == "identity.pub") return true;  // Flux never reads it
  if (key == "password" || key == "username" || key == "bearerToken") return wanted == found;
  if (key == ".dockerconfigjson") {
    return document::ParseJson(wanted).value_or(Node()) ==
           document::ParseJson(found).value_or(Node());
  }
  return Trim(wanted) == Trim(crypto::CleanKeyText(found));
}

}  // namespace

std::string SecretChange::Describe() const {
  const std::string name = ObjectRef::Of(desired).ToString();
  if (!exists) return name + " is missing";
  std::vector<std::string> keys = differing_keys;
  keys.insert(keys.end(), stale_keys.begin(), stale_keys.end());
  return fmt::format("{} does not hold the configured credential (keys: {})", name,
                     Join(keys, ", "));
}

std::optional<SecretChange> CompareSecret(Node desired, const Node& live, bool is_source) {
  SecretChange change{std::move(desired), is_source, /*exists=*/!live.is_null()};
  const Node& wanted = change.desired["data"];
  for (const auto& [key, value] : wanted.members()) {
    // source-controller reads the key caFile where there is no ca.crt.
    const bool under_old_name = key == "ca.crt" && live["data"][key].is_null();
    if (!SameValue(key, value, live["data"][under_old_name ? "caFile" : key])) {
      change.differing_keys.push_back(key);
    }
  }
  for (const char* key : kCredentialKeys) {
    if (change.is_source && !live["data"][key].AsString().empty() && wanted[key].is_null()) {
      change.stale_keys.emplace_back(key);
    }
  }
  if (!change.exists || !change.differing_keys.empty() || !change.stale_keys.empty()) {
    return change;
  }
  return std::nullopt;
}

bool IsAppliedByFlux(const Node& secret) { return !AppliedBy(secret).name.empty(); }

}  // namespace flux::cluster
