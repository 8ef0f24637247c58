#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/tf/resource.h"
#include "provider/common/private_state.h"
#include "provider/config/services.h"

namespace flux::provider {

inline constexpr const char* kStalePlan = "The plan is stale";

// What the steps of one plan of an InstallingResource work with.
struct Planning {
  Services& services;
  tf::Change& change;
  PrivateState private_state;
  // The resource's `kubernetes` attribute: from state for a destroy, and otherwise as configured.
  tf::Value kubernetes;
  UsesGit uses_git;
  // Limited by the resource's `read` timeout.
  Context context;
  WarningLog warnings;
  // Set for an update whose plan is complete without contacting Git or the cluster, provided that
  // it renders the same files.
  bool only_saves_state = false;
  // Set for an update in which the user has changed no attribute that an apply would act on.
  bool attributes_are_unchanged = false;

  // For an update, the result of StateChanges().
  std::vector<std::string> stated_changes;

  // Whether the settings for reaching Git and the cluster are known.
  bool CanConnect() const { return services.CanConnect(kubernetes, uses_git); }
  Result<lifecycle::Environment> Environment() const {
    return services.Environment(kubernetes, uses_git);
  }
};

// Runs the checks of an update against the cluster and the sources as they are now. Gives nothing
// if it only warned of a refusal; see lifecycle::Plan().
Result<std::optional<lifecycle::Outcome>> CheckUpdate(const Planning& planning,
                                                      const lifecycle::Operation& operation,
                                                      const lifecycle::Request& request);

// Whether the release could change between the plan and the apply, because a new one is published
// or a local one is edited.
bool ReleaseMayChange(const tf::Value& planned, const lifecycle::Spec& spec);

bool UsesLocalRelease(const lifecycle::Spec& spec);

// A checkout on Windows gives the same YAML with CRLF line endings. Terraform lets a plan keep a
// prior value that means the same as the configured one, so this keeps the prior value of
// `attribute` if its texts differ only in that.
void IgnoreLineEndingChanges(tf::Change& change, const char* attribute);

}  // namespace flux::provider
