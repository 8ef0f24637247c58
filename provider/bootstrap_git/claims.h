// Which files the plan of flux_bootstrap_git claims, so that two resources of one run cannot
// conflict. See RunClaims.
#pragma once

#include <string>

#include "internal/lifecycle/spec.h"
#include "provider/common/planning.h"

namespace flux::provider {

// The directory and the branch that hold the resource's files, as RunClaims takes them.
Result<std::string> LocationOfFiles(const tf::Value& attributes, const std::string& branch);

// Needs no connection, since a fleet's new cluster is often created by the same apply.
Status ClaimFilesForCreateOrUpdate(const Planning& planning, const RunClaims::Writer& writer);

// For a destroy that will uninstall the Flux of `prior`.
Status ClaimFilesForDestroy(const Planning& planning, const lifecycle::PriorState& prior);

}  // namespace flux::provider
