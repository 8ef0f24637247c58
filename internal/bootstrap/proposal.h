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
};

struct Proposal {
  git::BranchTip tip;
  FileChanges changes;
  // Both ends are the same unless the commit takes Flux's files to another path.
  Route route;
  Goal goal;
  // What Flux's directory builds at `tip`, if Flux follows our branch and it builds at all.
  std::optional<FluxBuild> before;
  // All that the root will apply. kNotFound if the followed ref lacks its path.
  Result<std::vector<Node>> path_objects;
};

// The repository that a bootstrap uses. The host keys come from the Secret that it has now.
Result<Repository> OpenRepository(const Task& task, const Request& request);

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const FileMap& files, git::BranchTip tip);

// Flux's own objects that the change removes, such as a dropped component's.
ObjectRefs DroppedParts(const Request& request, const Installation& installation,
                        const Proposal& proposal);

}  // namespace flux::bootstrap
