#include "internal/bootstrap/namespace_removal.h"

#include "internal/checks/wording.h"
#include "internal/cluster/contents.h"

namespace flux::bootstrap {

Result<bool> NamespaceMayGo(const Task& task, const Record& record, const ObjectRefs& owned) {
  if (record.spec.keep_namespace) return false;
  const std::string& ns = record.spec.namespace_name();
  const auto keep = [&](const std::string& why) {
    task.Warn("The namespace is kept",
              fmt::format("Namespace {} is not deleted, because {}", ns, why));
    return false;
  };
  const Node live = TRY(cluster::GetOrNull(task, cluster::NamespaceRef(ns)));
  if (live.is_null() || cluster::IsTerminating(live)) return true;
  const Result<std::vector<Node>> contents = cluster::ListContents(task, ns);
  if (!contents) {
    TRY(task.context.Check());
    return keep("what it holds cannot be seen: " + contents.error().message);
  }
  std::vector<std::string> foreign;
  for (const Node& object : *contents) {
    const ObjectRef ref = ObjectRef::Of(object);
    // Objects of Flux's kinds go with their CRDs.
    if (!cluster::IsPartOfInstance(object, ns) && !owned.contains(ref) &&
        !cluster::IsFluxGroup(ref.group())) {
      foreign.push_back(ref.ToString());
    }
  }
  if (!foreign.empty()) return keep("it holds what others put there:" + checks::Bullets(foreign));
  // Terraform withholds what was noted about a resource that it has tainted.
  if (record.provenance.namespace_is_foreign || cluster::WasCreatedByOthers(live)) {
    return keep("it was there before Flux.");
  }
  return true;
}

}  // namespace flux::bootstrap
