// The checks that decide whether a change goes on to the forecast at all.
#pragma once

#include <vector>

#include "internal/checks/pauses.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct AdmittedChange {
  Reading reading;
  SharedChange change;
  Recognition recognition;
  // Flux is paused and the change leaves its files as they were, so only Secrets may be written.
  bool keeps_pause = false;
  std::vector<checks::Pause> ended_pauses;
};

// Refuses a Flux that is not the resource's own, and finds what the change does to a pause. If the
// resource is to bootstrap another cluster than the one in state, the change is rendered again for
// that.
Result<AdmittedChange> Admit(const Operation& operation, const Request& request, Reading reading,
                             SharedChange change);

}  // namespace flux::lifecycle
