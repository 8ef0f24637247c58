#include "internal/cluster/parts.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"
#include "internal/cluster/prune_labels.h"

namespace flux::cluster {
namespace {

// Whether `live` has the kind and name of an object in a Flux release. Newer releases append the
// namespace to the names of roles, bindings and the quota.
bool HasNameFromRelease(const Node& live, const std::string& namespace_name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kObjects{
      {{"ClusterRole", "crd-controller"},
       {"ClusterRole", "flux-edit"},
       {"ClusterRole", "flux-view"},
       {"ClusterRoleBinding", "cluster-reconciler"},
       {"ClusterRoleBinding", "crd-controller"},
       {"NetworkPolicy", "allow-egress"},
       {"NetworkPolicy", "allow-scraping"},
       {"NetworkPolicy", "allow-webhooks"},
       {"ResourceQuota", "critical-pods"},
       {"Service", "webhook-receiver"}}};
  const ObjectRef ref = ObjectRef::Of(live);
  if (!ref.ns.empty() && ref.ns != namespace_name) return false;
  if (IsFluxCrd(ref)) return true;
  if ((ref.kind == "Deployment" || ref.kind == "Service" || ref.kind == "ServiceAccount") &&
      IsFluxComponent(live)) {
    return true;
  }
  std::pair<std::string_view, std::string_view> key(ref.kind, ref.name);
  ConsumeSuffix(key.second, "-" + namespace_name);
  return std::ranges::count(kObjects, key) > 0;
}

}  // namespace

bool IsPartOfInstallation(const Node& live, const std::string& namespace_name, const Node& root,
                          const ObjectRefs& owned) {
  const bool is_owned = owned.contains(ObjectRef::Of(live));
  const bool is_applied_by_root = AppliedBy(live) == RootRef(namespace_name);
  if (HasNameFromRelease(live, namespace_name) &&
      (is_owned || is_applied_by_root || IsPartOfInstance(live, namespace_name))) {
    return true;
  }
  const Node& common = root["spec"]["commonMetadata"]["labels"];
  const auto has_own_label = [&](const std::string& name, std::string_view value) {
    return AppLabel(live, name) == value &&
           (!is_applied_by_root || common["app.kubernetes.io/" + name].is_null());
  };
  return has_own_label("part-of", "flux") &&
         (is_owned || has_own_label("instance", namespace_name));
}

ObjectRefs FindInstalledObjects(const LiveObjects& live, const std::string& namespace_name) {
  ObjectRefs installed;
  for (const auto& [ref, object] : live) {
    const bool is_part =
        HasNameFromRelease(object, namespace_name) && IsPartOfInstance(object, namespace_name);
    if ((is_part || IsSyncObject(ref, namespace_name)) && IsProtectedFromPruning(object) &&
        !IsKeptByUser(object))
      installed.insert(ref);
  }
  return installed;
}

bool IsInstalledController(const Node& deployment) {
  return kube::IsKind(deployment, "apps", "Deployment") && IsFluxComponent(deployment) &&
         (IsPartOfFlux(deployment) ||
          AppliedBy(deployment) == RootRef(ObjectRef::Of(deployment).ns));
}

bool IsFluxFinalizer(std::string_view finalizer) {
  const std::string_view domain = finalizer.substr(0, finalizer.find('/'));
  return domain == "finalizers.fluxcd.io" || IsFluxGroup(domain);
}

std::string_view ControllerOfKind(std::string_view group, std::string_view kind) {
  if (group == "helm.toolkit.fluxcd.io") return "helm-controller";
  if (group == "kustomize.toolkit.fluxcd.io") return kKustomizeController;
  if (group == "notification.toolkit.fluxcd.io") return "notification-controller";
  if (group == "source.extensions.fluxcd.io") return "source-watcher";
  if (group == "source.toolkit.fluxcd.io") return "source-controller";
  if (group != "image.toolkit.fluxcd.io") return "";
  return kind == "ImageUpdateAutomation" ? "image-automation-controller"
                                         : "image-reflector-controller";
}

}  // namespace flux::cluster
