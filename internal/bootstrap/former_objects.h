// What becomes of objects that were the resource's own, and are no longer.
#pragma once

#include "internal/bootstrap/goal.h"
#include "internal/forecast/forecast.h"

namespace flux::bootstrap {

struct FormerObjects {
  ObjectRefs dropped;   // the provider deletes these
  ObjectRefs released;  // something else has a use for these, so they only lose their mark
};

// `forecast` is for the goal, and `kustomizations` are the live ones.
Result<FormerObjects> SortFormerObjects(const Task& task, const ObjectRefs& former,
                                        const Goal& goal, const forecast::Forecast& forecast,
                                        const LiveObjects& kustomizations);

}  // namespace flux::bootstrap
