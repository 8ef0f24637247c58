// Gathers what checks/pruning.h needs, and asks it.
#pragma once

#include "internal/bootstrap/proposal.h"
#include "internal/forecast/forecast.h"

namespace flux::bootstrap {

// What a change comes to in the cluster, once Flux has synced it.
struct Prospect {
  forecast::Forecast forecast;
  // Objects that were the resource's own, and are no longer. The provider deletes the dropped ones.
  // Git still has the released ones, so Flux gets them back.
  ObjectRefs dropped;
  ObjectRefs released;
  // The verdict of the guard, which a plan may choose to report as a warning.
  Status verdict;
};

// The guard refuses a change after which Flux could no longer build its path, would no longer
// manage itself, or would be left in mid-move. Unless the spec allows it, the guard also refuses
// one after which anything would be deleted, or might be. Removing an object from Flux's own
// directory through the configuration is asking for its removal, but not for what it holds.
Result<Prospect> Foresee(const Task& task, const Request& request, const Repository& repository,
                         const Installation& installation, const Proposal& proposal);

}  // namespace flux::bootstrap
