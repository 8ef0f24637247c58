// Refusals and warnings about `secrets` and `config_maps`.
#pragma once

#include <span>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/supplied.h"

namespace flux::checks {

// Refuses any of the `wanted` objects of `attribute` that is among the `reserved` objects, which
// the resource already writes in another way.
Status CheckIsNotWrittenTwice(std::string_view attribute, const cluster::ObjectRefs& wanted,
                              const cluster::ObjectRefs& reserved);

// Refuses to take over a live object that someone else made.
Status CheckMaySupply(std::span<const cluster::SuppliedObject> wanted,
                      const cluster::LiveObjects& live, const std::string& namespace_name);

// The changes that make `live` match `wanted`. An object that a Kustomization has taken over is
// left to Flux, with a warning if it differs.
std::vector<cluster::SuppliedChange> FindSuppliedChanges(
    std::span<const cluster::SuppliedObject> wanted, const cluster::LiveObjects& live,
    WarningLog& warnings);

}  // namespace flux::checks
