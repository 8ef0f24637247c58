// A change, worked out in full before anything is written.
#pragma once

#include <optional>
#include <vector>

#include "internal/bootstrap/goal.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/installation.h"

namespace flux::bootstrap {

// What is asked for. Both must outlive this.
struct Request {
  const Spec& spec;
  const Record* previous;  // null when creating
  bool is_plan = false;
  // The plan of an update whose configuration is unchanged. Terraform makes one before each
  // destroy, so a guard must only warn.
  bool may_precede_destroy = false;
  // The plan of a create that replaces a resource, whose Flux and files are still there.
  bool is_replacement = false;
};

struct Proposal {
  git::BranchTip tip;
  FileMap files;  // those that the resource owns
  FileChanges changes;
  git::Snapshot after;  // the tip with the changes
  // Both ends are the same unless the commit takes Flux's files to another path.
  Route route;
  Goal goal;
  // Those of the goal's objects that come from `files`.
  ObjectRefs owned;

  // The cluster is not the one on record, whose files therefore stay.
  bool is_new_cluster = false;
  std::string former_directory;
  // What that directory builds at `tip`, if it builds at all.
  std::optional<FluxBuild> before;
  // Those of its objects that we wrote, and those that the change takes out at the user's request.
  ObjectRefs owned_before;
  ObjectRefs delisted;
  bool wrote_former_kustomization = false;
};

// The repository that a bootstrap uses. The host keys come from the Secret that it has now.
Result<Repository> OpenRepository(const Task& task, const Request& request);

// `base` must outlive the result.
git::Snapshot WithChanges(const git::Snapshot& base, const FileChanges& changes);

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const Installation& installation, git::BranchTip tip,
                         bool is_new_cluster = false);

}  // namespace flux::bootstrap
