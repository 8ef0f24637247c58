// A change, worked out in full before anything is written.
#pragma once

#include <optional>
#include <vector>

#include "internal/bootstrap/cluster.h"
#include "internal/bootstrap/goal.h"

namespace flux::bootstrap {

// What is asked for. Both must outlive this.
struct Request {
  const Spec& spec;
  const Record* previous;  // null when creating
};

struct Proposal {
  git::BranchTip tip;
  FileChanges changes;
  Goal goal;
  // What Flux's directory builds at `tip`, if Flux follows our branch and it builds at all.
  std::optional<FluxBuild> before;
  // All that the root will apply. kNotFound if the followed ref lacks its path.
  Result<std::vector<Node>> path_objects;

  // Flux's own objects that the change removes, such as a dropped component's.
  std::vector<Node> DroppedComponents() const;
};

// The repository that a bootstrap uses. The host keys come from the Secret that it has now.
Result<Repository> OpenRepository(const Task& task, const Request& request);

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const FileMap& files, git::BranchTip tip);

// Whether the running Flux must be pointed at another URL, ref, path or Secret, or was on its way
// there when an apply was interrupted.
bool IsMove(const Installation& installation, const Goal& goal);

}  // namespace flux::bootstrap
