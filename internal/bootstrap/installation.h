// Finding the Flux that a cluster has, with no need of Git.
#pragma once

#include <array>
#include <vector>

#include "internal/bootstrap/environment.h"

namespace flux::bootstrap {

// The kinds that a Flux release has besides its Namespace, CRDs and Deployments.
inline constexpr std::array<cluster::Kind, 4> kNamespacedParts{
    {{"v1", "Service"},
     {"v1", "ServiceAccount"},
     {"v1", "ResourceQuota"},
     {"networking.k8s.io/v1", "NetworkPolicy"}}};
inline constexpr std::array<cluster::Kind, 2> kClusterParts{
    {{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding"},
     {"rbac.authorization.k8s.io/v1", "ClusterRole"}}};

// What is there of a Flux in one namespace. Absent objects are null.
struct Installation {
  std::string cluster_id;  // see cluster::ReadClusterId()
  Node namespace_object;
  std::vector<Node> crds;  // metadata only
  std::vector<Node> controllers;
  Node source;
  Node root;

  bool empty() const { return namespace_object.is_null() && crds.empty(); }
  // Whether kustomize-controller has a pod that could act on the root.
  bool IsRunning() const;
  LiveObjects Objects() const;
  // The reverse.
  static Installation Among(const LiveObjects& live, const std::string& namespace_name);
};

Result<Installation> ReadInstallation(const Task& task, const std::string& namespace_name);

// The objects that nearly every Flux has, as ReadLive() would give them.
Result<LiveObjects> ReadUsualParts(const Task& task, const std::string& namespace_name);

// The metadata of Flux's CRDs, or the whole of them.
Result<std::vector<Node>> ListFluxCrds(const Task& task, cluster::Detail detail);

// Spares the two reads above the discovery of the sync objects' kinds, before there is a build to
// learn them from.
void LearnSyncKinds(const Task& task);

}  // namespace flux::bootstrap
