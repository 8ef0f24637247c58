// The kinds that waits treat specially.
#pragma once

#include <string_view>

#include "internal/kube/object.h"

namespace flux::readiness {

inline constexpr std::string_view kSourceGroup = "source.toolkit.fluxcd.io";
inline constexpr std::string_view kKustomizeGroup = "kustomize.toolkit.fluxcd.io";

inline bool IsFluxGroup(std::string_view group) { return group.ends_with(".fluxcd.io"); }
inline bool IsFlux(const kube::ObjectRef& ref) { return IsFluxGroup(ref.group()); }
inline bool IsSource(const kube::ObjectRef& ref) { return ref.group() == kSourceGroup; }

inline bool IsKustomization(const kube::ObjectRef& ref) {
  return ref.group() == kKustomizeGroup && ref.kind == "Kustomization";
}

inline bool IsDefinition(const kube::ObjectRef& ref) {
  return ref.group() == "apiextensions.k8s.io" && ref.kind == "CustomResourceDefinition";
}

// Some of Flux's objects are only data for others, and get no status.
inline bool HasReconciler(const document::Node& object) {
  const std::string& kind = object["kind"].AsString();
  return kind != "Alert" && kind != "Provider" &&
         (kind != "HelmRepository" || object["spec"]["type"].AsString() != "oci");
}

// Whether it runs pods, which spec.selector chooses.
inline bool IsWorkload(const kube::ObjectRef& ref) {
  return (ref.group() == "apps" && ref.kind != "ControllerRevision") ||
         (ref.group() == "batch" && ref.kind == "Job");
}

// Whether it is ready as soon as it exists, as most of Kubernetes' own kinds are.
inline bool IsReadyOnceItExists(const kube::ObjectRef& ref) {
  const std::string_view group = ref.group();
  if (group.empty()) {
    return ref.kind != "Pod" && ref.kind != "PersistentVolumeClaim" && ref.kind != "Node";
  }
  return (!group.contains('.') && !IsWorkload(ref)) || group == "rbac.authorization.k8s.io" ||
         group == "networking.k8s.io" || group == "admissionregistration.k8s.io" ||
         group == "storage.k8s.io" || group == "scheduling.k8s.io";
}

}  // namespace flux::readiness
