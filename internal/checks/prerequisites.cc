#include "internal/checks/prerequisites.h"

#include "internal/cluster/objects.h"

namespace flux::checks {

bool RunsPods(const document::Node& object) {
  return object["spec"]["template"]["spec"]["containers"].is_list() ||
         kube::IsKind(object, "", "Pod");
}

Status CheckPrerequisite(const kube::ObjectRef& ref, const std::optional<kube::Resource>& resource,
                         bool may_have_operator) {
  const auto refuse = [&](std::string_view why) {
    return Refuse("A prerequisite is not valid", fmt::format("{}: {}", ref.ToString(), why));
  };
  if (cluster::IsFluxGroup(ref.group())) {
    return refuse(
        "it needs Flux's controllers, which start only once the prerequisites are ready. "
        "Put it in the source that Flux syncs.");
  }
  // The group of a CRD always has a dot.
  if (!resource && !(may_have_operator && ref.group().contains('.'))) {
    return refuse(
        fmt::format("the cluster does not serve the kind {} at {}, and no prerequisite "
                    "defines it. Check the spelling, or add its CRD.",
                    ref.kind, ref.api_version));
  }
  if (resource && resource->namespaced && ref.ns.empty())
    return refuse("it has no metadata.namespace.");
  return {};
}

}  // namespace flux::checks
