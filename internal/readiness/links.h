// How one of Flux's objects leads to others.
#pragma once

#include <optional>
#include <vector>

#include "internal/kube/object.h"

namespace flux::readiness {

// The references name a group and no version, since the version that Flux wrote down may be gone.

// Where it gets its artifact. For a HelmRelease with a chart template, that is its HelmChart.
std::optional<kube::ObjectRef> SourceOf(const document::Node& object);

// What must be Ready before Flux acts on it. Leaves out a dependency with a readyExpr, which only
// Flux can judge.
std::vector<kube::ObjectRef> DependenciesOf(const document::Node& object);

// What it has applied to this cluster, but itself and the kinds that its healthCheckExprs judge.
std::vector<kube::ObjectRef> InventoryOf(const document::Node& object);

// What a Kustomization holds a worker for in this cluster, given what it applies.
std::vector<kube::ObjectRef> AwaitedBy(const document::Node& kustomization,
                                       const std::vector<kube::ObjectRef>& applied);

// Whether it applies to another cluster.
inline bool IsRemote(const document::Node& object) {
  return !object["spec"]["kubeConfig"].is_null();
}

}  // namespace flux::readiness
