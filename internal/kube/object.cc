#include "internal/kube/object.h"

#include <tuple>

#include "internal/base/format.h"

namespace flux::kube {
namespace {

// The only version that is written without a group.
constexpr std::string_view kCoreVersion = "v1";

}  // namespace

std::string_view GroupOf(std::string_view api_version) {
  return api_version == kCoreVersion ? "" : api_version.substr(0, api_version.find('/'));
}

std::string_view VersionOf(std::string_view api_version) {
  if (api_version == kCoreVersion) return api_version;
  const size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : api_version.substr(slash + 1);
}

ObjectRef ObjectRef::Of(const Node& object) {
  const Node& metadata = object["metadata"];
  return {object["apiVersion"].AsString(), object["kind"].AsString(),
          metadata["namespace"].AsString(), metadata["name"].AsString()};
}

std::string ObjectRef::ToString() const {
  return fmt::format("{} {}{}{}", kind, ns, ns.empty() ? "" : "/", name);
}

std::weak_ordering ObjectRef::operator<=>(const ObjectRef& other) const {
  if (const auto order = group() <=> other.group(); std::is_neq(order)) return order;
  return std::tie(kind, ns, name) <=> std::tie(other.kind, other.ns, other.name);
}

bool IsKind(const Node& object, std::string_view group, std::string_view kind) {
  return object["kind"].AsString() == kind && GroupOf(object["apiVersion"].AsString()) == group;
}

bool IsCrd(const Node& object) {
  return IsKind(object, "apiextensions.k8s.io", "CustomResourceDefinition");
}

ObjectRef CrdRef(std::string name) {
  return {"apiextensions.k8s.io/v1", "CustomResourceDefinition", "", std::move(name)};
}

const Node& FindCondition(const Node& object, std::string_view type) {
  static const Node none;
  for (const Node& condition : object["status"]["conditions"].items()) {
    if (condition["type"].AsString() == type) return condition;
  }
  return none;
}

}  // namespace flux::kube
