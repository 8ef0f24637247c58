#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// Removes Flux from the cluster, and then its files from Git. Workloads stay unless the spec says
// otherwise. What is already gone counts as done, so after a failure it can be run again.
Status Uninstall(const Task& task, const Record& record);

}  // namespace flux::bootstrap
