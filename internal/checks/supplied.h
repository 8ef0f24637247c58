// Refusals and warnings about `secrets` and `config_maps`.
#pragma once

#include <span>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/supplied.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Refuses any of the `wanted` objects of `attribute` that is among the `reserved` objects, which
// the resource already writes in another way.
Status CheckIsNotWrittenTwice(std::string_view attribute, const cluster::ObjectRefs& wanted,
                              const cluster::ObjectRefs& reserved);

// Refuses to take over a live object that someone else made. One that a Kustomization applies is
// not refused, since it is left to Flux.
Status CheckMaySupply(std::span<const cluster::SuppliedObject> wanted,
                      const cluster::LiveObjects& live, const std::string& namespace_name);

// The changes that make `live` match `wanted`. An object that a Kustomization has taken over is
// left to Flux, with a warning if it differs.
std::vector<cluster::SuppliedChange> FindSuppliedChanges(
    std::span<const cluster::SuppliedObject> wanted, const cluster::LiveObjects& live,
    WarningLog& warnings);

// Whether a Kustomization will apply `ref`, and so take the object over from the provider.
bool WillBeAppliedByFlux(const kube::ObjectRef& ref, const forecast::Forecast& after);

// Refuses to delete `removed` if something will still need it after the change: one of the `built`
// objects, or of the `live` objects of Flux's kinds in the form that the forecast gives them.
Status CheckIsNoLongerNeeded(const kube::ObjectRef& removed, std::span<const document::Node> built,
                             std::span<const document::Node> live, const forecast::Forecast& after);

}  // namespace flux::checks
