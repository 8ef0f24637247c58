#include "internal/manifests/prerequisites.h"

#include <set>

#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/objects.h"

namespace flux::manifests {
namespace {

using document::Node;

// `helm template` also prints the hooks that Helm runs only for a test, an upgrade or a deletion.
bool IsLeftOutOfHelmInstall(const Node& object) {
  const std::string& hooks = object["metadata"]["annotations"]["helm.sh/hook"].AsString();
  return !hooks.empty() && !hooks.contains("install");
}

Status AddObject(Node object, const std::string& stream, std::set<std::string>& seen,
                 std::vector<Node>& objects) {
  if (KindOf(object).ends_with("List") && object["items"].is_list()) {
    for (const Node& item : object["items"].items()) TRY(AddObject(item, stream, seen, objects));
    return {};
  }
  const auto refuse = [&](std::string_view why) {
    return Fail(ErrorCode::kInvalid, "{}:{}: {}", stream, object.line(), why);
  };
  if (!object.is_map()) {
    return refuse(
        "this is not a Kubernetes object. Give the YAML text, as file() does, and not a "
        "path or a URL");
  }
  if (object["apiVersion"].AsString().empty()) return refuse("the object has no apiVersion");
  if (KindOf(object).empty()) return refuse("the object has no kind");
  if (NameOf(object).empty()) return refuse(KindOf(object) + " has no metadata.name");
  if (IsLeftOutOfHelmInstall(object)) return {};
  if (IsSopsEncrypted(object))
    return refuse(Describe(object) + " is encrypted with SOPS, and only Flux can decrypt it");
  if (!seen.insert(fmt::format("{} {}", GroupOf(object), Describe(object))).second)
    return refuse(Describe(object) + " appears twice among the prerequisites");
  objects.push_back(std::move(object));
  return {};
}

}  // namespace

Result<Prerequisites> ParsePrerequisites(std::span<const std::string> streams) {
  // These are kubectl's rules, and Helm charts rely on them.
  const document::YamlOptions options{
      .rules = document::ScalarRules::kYaml11,
      .duplicate_keys = document::YamlOptions::Duplicates::kLastWins};
  Prerequisites prerequisites;
  std::set<std::string> seen;
  for (const std::string& text : streams) {
    const std::string name = fmt::format("prerequisites[{}]", prerequisites.size());
    std::vector<Node>& objects = prerequisites.emplace_back();
    for (Node& object : TRY(document::ParseYaml(kustomize::Dedent(text), name, options)))
      TRY(AddObject(std::move(object), name, seen, objects));
  }
  return prerequisites;
}

}  // namespace flux::manifests
