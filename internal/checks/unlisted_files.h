#pragma once

#include <set>
#include <string>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Those of `paths` that look like manifests or patches, and that no Kustomization in the forecast
// reads or might read. A README, a script or a hidden file is for someone other than Flux.
std::set<std::string> FindUnreadManifests(const forecast::Forecast& forecast,
                                          std::set<std::string> paths);

// The warning for such entries of additional_files, if there are any.
Warnings WarnOfUnlistedFiles(const std::set<std::string>& paths);

}  // namespace flux::checks
