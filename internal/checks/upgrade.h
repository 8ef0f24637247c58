// Refusals and warnings about changing the version of an installed Flux.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/installation.h"
#include "internal/document/node.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/manifests/files_spec.h"
#include "internal/release/version.h"

namespace flux::checks {

// Refuses an older version than the cluster runs. This does not apply if Flux follows other files
// than the provider's, since their version is not the configuration's choice.
Status CheckIsNoDowngrade(const cluster::Installation& installation,
                          const forecast::DesiredState& desired,
                          const manifests::ComponentsSpec& spec);

// Whether FindCrdsToMigrate() could find anything. This reads each CRD's version from its labels,
// to avoid fetching whole CRDs.
bool MayNeedMigration(const cluster::Installation& installation, const forecast::FluxBuild& target);

// Returns those of the whole `live_crds` whose objects must be migrated before `target` is
// installed. Refuses a jump of versions that the stored objects cannot make.
Result<std::vector<document::Node>> FindCrdsToMigrate(std::span<const document::Node> live_crds,
                                                      const forecast::FluxBuild& target,
                                                      const manifests::ComponentsSpec& spec);

// The release whose CRDs the cluster has, if its controllers are still of an earlier minor version.
// An interrupted upgrade leaves that.
std::optional<release::Version> FindHalfInstalledRelease(const cluster::Installation& installation);

Warnings WarnOfStops(std::span<const release::Version> stops);

// Warns if the cluster's Kubernetes, whose version reads as `server_text`, is too old for `flux`.
Warnings WarnOfOldKubernetes(const release::Version& flux, int server_major, int server_minor,
                             std::string_view server_text);

// Warns of Flux objects in the forecast whose API version `target` does not serve.
Warnings WarnOfUnservedVersions(const forecast::Forecast& forecast,
                                const forecast::FluxBuild& target);

}  // namespace flux::checks
