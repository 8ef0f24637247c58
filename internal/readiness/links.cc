#include "internal/readiness/links.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/readiness/kinds.h"

namespace flux::readiness {
namespace {

using document::Node;
using kube::ObjectRef;

std::string AnyVersionOf(std::string_view group) {
  return std::string(group.empty() ? "v1" : group);
}

const std::string& NamespaceOf(const Node& reference, const Node& holder) {
  const std::string& given = reference["namespace"].AsString();
  return given.empty() ? holder["metadata"]["namespace"].AsString() : given;
}

// "namespace_name_group_Kind". Only the name can hold an underscore.
std::optional<ObjectRef> ParseInventoryId(std::string_view id) {
  const std::vector<std::string_view> parts = Split(id, '_');
  if (parts.size() < 4) return std::nullopt;
  const std::vector<std::string_view> name(parts.begin() + 1, parts.end() - 2);
  return ObjectRef{AnyVersionOf(parts[parts.size() - 2]), std::string(parts.back()),
                   std::string(parts.front()), Join(name, "_")};
}

bool IsJudgedByExpression(const ObjectRef& ref, const Node& owner) {
  return std::ranges::any_of(owner["spec"]["healthCheckExprs"].items(), [&](const Node& check) {
    const std::string& kind = check["kind"].AsString();
    return kube::GroupOf(check["apiVersion"].AsString()) == ref.group() &&
           (kind.empty() || kind == ref.kind);
  });
}

}  // namespace

std::optional<ObjectRef> SourceOf(const Node& object) {
  for (const std::string_view field : {"sourceRef", "chartRef"}) {
    const Node& reference = object["spec"][field];
    if (!reference["kind"].is_string()) continue;
    return ObjectRef{std::string(kSourceGroup), reference["kind"].AsString(),
                     NamespaceOf(reference, object), reference["name"].AsString()};
  }
  if (const auto chart = Cut(object["status"]["helmChart"].AsString(), "/")) {
    return ObjectRef{std::string(kSourceGroup), "HelmChart", std::string(chart->first),
                     std::string(chart->second)};
  }
  return std::nullopt;
}

std::vector<ObjectRef> DependenciesOf(const Node& object) {
  const ObjectRef self = ObjectRef::Of(object);
  std::vector<ObjectRef> dependencies;
  for (const Node& reference : object["spec"]["dependsOn"].items()) {
    if (!reference["readyExpr"].AsString().empty()) continue;
    dependencies.push_back({AnyVersionOf(self.group()), self.kind, NamespaceOf(reference, object),
                            reference["name"].AsString()});
  }
  return dependencies;
}

std::vector<ObjectRef> InventoryOf(const Node& object) {
  std::vector<ObjectRef> inventory;
  if (IsRemote(object)) return inventory;
  const ObjectRef self = ObjectRef::Of(object);
  for (const Node& entry : object["status"]["inventory"]["entries"].items()) {
    std::optional<ObjectRef> ref = ParseInventoryId(entry["id"].AsString());
    if (ref && *ref != self && !IsJudgedByExpression(*ref, object)) {
      inventory.push_back(*std::move(ref));
    }
  }
  return inventory;
}

std::vector<ObjectRef> AwaitedBy(const Node& kustomization, const std::vector<ObjectRef>& applied) {
  std::vector<ObjectRef> awaited;
  if (IsRemote(kustomization)) return awaited;
  if (kustomization["spec"]["wait"].AsBool()) {
    awaited = applied;
  } else {
    for (const Node& check : kustomization["spec"]["healthChecks"].items()) {
      const std::string& api_version = check["apiVersion"].AsString();
      awaited.push_back({api_version.empty() ? "apps" : AnyVersionOf(kube::GroupOf(api_version)),
                         check["kind"].AsString(), check["namespace"].AsString(),
                         check["name"].AsString()});
    }
  }
  const ObjectRef self = ObjectRef::Of(kustomization);
  std::erase_if(awaited, [&](const ObjectRef& ref) {
    return ref == self || IsJudgedByExpression(ref, kustomization);
  });
  return awaited;
}

}  // namespace flux::readiness
