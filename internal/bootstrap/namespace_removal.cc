#include "internal/bootstrap/namespace_removal.h"

#include <array>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/removal.h"
#include "internal/cluster/contents.h"
#include "internal/cluster/stuck_deletions.h"

namespace flux::bootstrap {
namespace {

void WarnOfKeptNamespace(const Task& task, const std::string& ns, const std::string& why) {
  task.Warn("The namespace is kept",
            fmt::format("Namespace {} is not deleted, because {}", ns, why));
}

}  // namespace

Result<bool> NamespaceMayGo(const Task& task, const Record& record, const OwnFlux& flux) {
  if (record.spec.keep_namespace) return false;
  const std::string& ns = record.spec.namespace_name();
  const auto keep = [&](const std::string& why) {
    WarnOfKeptNamespace(task, ns, why);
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
    if (!flux.HasPart(object) && !flux.owned.contains(ref) && !cluster::IsFluxGroup(ref.group())) {
      foreign.push_back(ref.ToString());
    }
  }
  if (!foreign.empty()) return keep("it holds what others put there:" + Bullets(foreign));
  // Terraform withholds what was noted about a resource that it has tainted.
  if (record.provenance.namespace_is_foreign || cluster::WasCreatedByOthers(live)) {
    return keep("it was there before Flux.");
  }
  return true;
}

Result<bool> RemoveNamespace(const Task& task, const Record& record, const OwnFlux& flux,
                             bool has_stranded_pods, bool is_replaced) {
  if (!TRY(NamespaceMayGo(task, record, flux))) return false;
  const std::string& ns = flux.namespace_name;
  std::string obstacle = has_stranded_pods ? "a controller's pod has not stopped" : "";
  if (is_replaced && obstacle.empty()) {
    if (const std::string api = cluster::FindUnavailableApi(task); !api.empty())
      obstacle = fmt::format("APIService {} is down", api);
  }
  if (is_replaced && !obstacle.empty()) {
    WarnOfKeptNamespace(task, ns,
                        obstacle + ". It would stay terminating, and block the replacement.");
    return false;
  }

  Log(LogLevel::kInfo, "deleting namespace {}", ns);
  const ObjectRef ref = cluster::NamespaceRef(ns);
  if (obstacle.empty()) {
    WarnOfStuckDeletions(task, TRY(DeleteAndWait(task, std::array{ref})));
  } else {
    TRY(cluster::DeleteIfPresent(task, ref));
    WarnOfStuckDeletions(task, {{ref, obstacle}});
  }
  return true;
}

}  // namespace flux::bootstrap
