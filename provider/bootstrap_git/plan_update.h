#pragma once

#include "provider/common/planning.h"

namespace flux::provider {

// Checks an update in place, and plans `repository_files` and `objects`. Each keeps its prior
// value, gets the value that the apply will give it, or becomes unknown.
Status PlanBootstrapUpdate(Planning& planning);

}  // namespace flux::provider
