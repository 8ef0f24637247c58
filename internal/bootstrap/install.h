// Writing a goal to the cluster.
#pragma once

#include <vector>

#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/secrets.h"

namespace flux::bootstrap {

// The writes that would bring the cluster to the goal.
struct Delta {
  // The built objects that are missing or different, and the Secrets of `secrets`.
  std::vector<Node> to_apply;
  std::vector<SecretChange> secrets;
  // Those of `to_apply` in which kustomize-controller owns a field that is no longer wanted.
  std::vector<Node> to_apply_as_controller;
  bool keeps_found_login = false;

  // See cluster/marks.h: the live objects that lack the mark, and all that the root is to list
  // until the change is finished. Those of `to_apply` carry their marks.
  ObjectRefs to_mark;
  ObjectRefs to_list;
};

Result<Delta> FindDelta(const Task& task, const Request& request, const Repository& repository,
                        const Installation& installation, const Proposal& proposal,
                        const Prospect& prospect);

// Writes the marks of `delta` to what is already there, and empties `to_mark`.
Status Protect(const Task& task, Installation& installation, Delta& delta);

// Refuses unless the cluster serves every kind, and the user may both write and wait.
Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate);

// A root that is held is written and released only once the source has the goal's revision.
Status Install(const Task& task, const Installation& installation, const Goal& goal, Delta delta);

}  // namespace flux::bootstrap
