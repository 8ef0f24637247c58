#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

struct UninstallOptions {
  // Set if Terraform has withheld the record's provenance, as it does when it replaces a tainted
  // resource. It is the drift that the last refresh found, which did have the provenance.
  std::optional<std::vector<std::string>> drift_of_tainted;
  // Whether another resource of this run writes the same files. May be empty.
  std::function<bool()> files_are_wanted;
  // Terraform creates the resource again after this.
  bool is_replaced = false;
};

// Removes Flux from the cluster, and then its files from Git, if that Flux is the record's own.
// Workloads stay unless the spec says otherwise. What is already gone counts as done, so after a
// failure it can be run again. Every error says what remains.
Status Uninstall(const Task& task, const Record& record, const UninstallOptions& options = {});

// For a cluster that is gone: removes only the files. The task's cluster must be an absent one.
Status UninstallFromGitOnly(const Task& task, const Record& record,
                            const UninstallOptions& options = {});

// For a destroy plan: refuses or warns as Uninstall() would. Returns whether it would uninstall.
Result<bool> PreviewUninstall(const Task& task, const Record& record);

}  // namespace flux::bootstrap
