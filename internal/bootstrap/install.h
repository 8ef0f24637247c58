// Writing a goal to the cluster.
#pragma once

#include <vector>

#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/secrets.h"

namespace flux::bootstrap {

// The writes that would bring the cluster to the goal.
struct Delta {
  // The built objects that are missing or different, and the Secrets of `secrets`.
  std::vector<Node> to_apply;
  std::vector<SecretChange> secrets;
  // Those of `to_apply` in which kustomize-controller owns a field that is no longer wanted.
  std::vector<Node> to_apply_as_controller;
};

Result<Delta> FindDelta(const Task& task, const Spec& spec, const Repository& repository,
                        const Installation& installation, const Proposal& proposal);

// Refuses unless the cluster serves every kind, and the user may both write and wait.
Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate);

// A root that is held is written and released only once the source has the goal's revision.
Status Install(const Task& task, const Installation& installation, const Goal& goal, Delta delta);

}  // namespace flux::bootstrap
