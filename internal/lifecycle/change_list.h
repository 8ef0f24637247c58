// The change list: what an apply does, in lines that a reviewer can approve. It is the `changes`
// attribute of a plan, and the body of the commit and of the pull request.
//
// Terraform plans twice and requires the same values, so the list depends only on the request, the
// releases and the commit that the change starts from. The live cluster has no part in it.
#pragma once

#include <string>
#include <vector>

#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// For a create. This reads nothing, since neither the cluster nor the repository need exist yet.
Result<std::vector<std::string>> ListChangesOfCreate(const Request& request);

// For an update whose effect on Flux's objects is known only once it is applied.
std::vector<std::string> ListStatedChanges(const Request& request);

Result<std::vector<std::string>> ListChanges(const Operation& operation, const Request& request,
                                             const forecast::PlannedChange& change);

}  // namespace flux::lifecycle
