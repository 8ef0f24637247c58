// The destroy: removing Flux from the cluster, and then its files from Git.
#pragma once

#include <functional>
#include <optional>

#include "internal/checks/identity.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct UninstallOptions {
  // Set if Terraform has withheld the record, as it does when it replaces a tainted resource, and
  // the last refresh found that this Flux is not the resource's own. See
  // checks::OwnershipInDrift().
  std::optional<checks::Ownership> ownership_at_refresh;
  // Returns whether another resource of this run writes the same files. May be empty.
  std::function<bool()> files_are_wanted;
  // Terraform creates the resource again after this destroy.
  bool is_replaced = false;
};

// Does nothing unless the Flux is the resource's own. Workloads stay unless the spec says
// otherwise. What is already gone counts as removed, so after a failure this can be run again.
// Every error says what remains.
Status Uninstall(const Operation& operation, const PriorState& prior,
                 const UninstallOptions& options = {});

// For a cluster that is gone: removes only the files. The operation's client must be an absent one.
Status UninstallFromGitOnly(const Operation& operation, const PriorState& prior,
                            const UninstallOptions& options = {});

// For the plan of a destroy: refuses or warns as Uninstall() would. Returns whether it would
// uninstall.
Result<bool> PreviewUninstall(const Operation& operation, const PriorState& prior);

}  // namespace flux::lifecycle
