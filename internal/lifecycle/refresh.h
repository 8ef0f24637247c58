// The refresh: comparing Git and the cluster with the prior state, and writing to neither.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/record_recovery.h"

namespace flux::lifecycle {

struct Observation {
  // What Converge() would repair, in words that hold no secret.
  std::vector<std::string> drift;
  // The digests of what the provider's branch builds now, if it builds.
  std::optional<forecast::ObjectDigests> objects;
  // The prior state's record, with what the refresh has learnt.
  InstallationRecord record;
  // The path of a recorded kustomization.yaml that the user has taken over, or "".
  std::string disowned_file;
  // If this is set, the other members compare with the prior state as it is after this upgrade.
  std::optional<manifests::CommittedUpgrade> upgrade;
  std::string commit;  // the tip of the provider's branch, if it could be read
  // See checks::StopsRepairs(). `drift` then names only Secrets, unless a failed update is to be
  // reverted.
  bool is_paused = false;
};

// What no apply could repair, such as a failing application, is a warning. Unless
// `may_follow_upgrade`, a newer release in Git is drift like any other edit.
Result<Observation> Refresh(const Operation& operation, const PriorState& prior,
                            bool may_follow_upgrade = false);

}  // namespace flux::lifecycle
