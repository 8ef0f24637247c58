// The Flux that a cluster has in one namespace, as plain values.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Terraform records nothing of an apply that fails, so the provider keeps two digests in labels on
// Flux's Namespace. The next run then still knows which files in Git are the provider's own.
//
// This one is of a kustomization override, from its push until the apply has succeeded.
inline constexpr const char* kUnfinishedOverrideLabel =
    "terraform-provider-flux/unfinished-override";
// This one is of Flux's files as a failed update left them. Without it, that commit would look like
// someone else's edit, which is not reverted while Flux is paused.
inline constexpr const char* kFailedUpdateLabel = "terraform-provider-flux/failed-update";

// An object that the cluster lacks is null.
struct Installation {
  std::string cluster_id;  // see ReadClusterId()
  Node namespace_object;
  std::vector<Node> crds;  // metadata only
  std::vector<Node> controllers;
  Node source;  // the root source
  Node root;    // the root Kustomization

  // Picks an installation's objects out of `live`.
  static Installation Among(const LiveObjects& live, const std::string& namespace_name);
  LiveObjects Objects() const;

  bool empty() const { return namespace_object.is_null() && crds.empty(); }
  // Whether kustomize-controller has a pod that could reconcile the root Kustomization.
  bool IsRunning() const;
  // The value of a label on Flux's Namespace, or "".
  const std::string& NamespaceLabel(const char* name) const {
    return namespace_object["metadata"]["labels"][name].AsString();
  }
};

}  // namespace flux::cluster
