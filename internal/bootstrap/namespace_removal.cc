#include "internal/bootstrap/namespace_removal.h"

#include <algorithm>
#include <array>

#include "internal/bootstrap/cluster.h"
#include "internal/bootstrap/objects.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/wording.h"

namespace flux::bootstrap {
namespace {

constexpr std::array<Kind, 5> kWorkloadKinds{{{"apps/v1", "Deployment"},
                                              {"apps/v1", "StatefulSet"},
                                              {"apps/v1", "DaemonSet"},
                                              {"batch/v1", "CronJob"},
                                              {"v1", "PersistentVolumeClaim"}}};
constexpr std::array<Kind, 2> kDataKinds{{{"v1", "Secret"}, {"v1", "ConfigMap"}}};

// What someone other than Flux's manifests, this bootstrap or Kubernetes put in the namespace.
Result<std::vector<std::string>> ForeignObjects(const Task& task, const Spec& spec,
                                                std::span<const Kind> kinds) {
  const std::vector<ObjectRef> secrets = ManagedSecrets(spec);
  std::vector<std::string> foreign;
  for (const Node& object : TRY(ListKinds(task, kinds, spec.namespace_name()))) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (!IsPartOfFlux(object) && !IsTerminating(object) && ref.name != "kube-root-ca.crt" &&
        std::ranges::count(secrets, ref) == 0) {
      foreign.push_back(ref.ToString());
    }
  }
  return foreign;
}

}  // namespace

Result<bool> NamespaceMayGo(const Task& task, const Record& record) {
  if (record.spec.keep_namespace) return false;
  const std::string& ns = record.spec.namespace_name();
  std::vector<std::string> foreign = TRY(ForeignObjects(task, record.spec, kWorkloadKinds));
  // Terraform withholds what was noted about a resource that it has tainted.
  const bool is_foreign =
      record.namespace_is_foreign || WasCreatedByOthers(TRY(GetOrNull(task, NamespaceRef(ns))));
  if (foreign.empty() && !is_foreign) return true;
  for (std::string& data : TRY(ForeignObjects(task, record.spec, kDataKinds))) {
    foreign.push_back(std::move(data));
  }
  task.Warn("The namespace is kept",
            fmt::format("Namespace {} is not deleted, because {}.{}{}", ns,
                        is_foreign ? "it was there before Flux" : "workloads run in it",
                        foreign.empty() ? "" : " It holds:", Bullets(foreign)));
  return false;
}

Status PreviewUninstall(const Task& task, const Record& record) {
  if (!TRY(NamespaceMayGo(task, record))) return {};
  const std::vector<std::string> foreign = TRY(ForeignObjects(task, record.spec, kDataKinds));
  if (!foreign.empty()) {
    task.Warn("Destroying deletes objects that others made",
              fmt::format("Namespace {} will be deleted, and with it:{}\n\nTo keep them, apply "
                          "keep_namespace = true first.",
                          record.spec.namespace_name(), Bullets(foreign)));
  }
  return {};
}

}  // namespace flux::bootstrap
