// Warns of entries of additional_files that are committed but that no kustomization lists.
#pragma once

#include <set>
#include <string>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Returns the `paths` that look like manifests or patches, and that no Kustomization in `forecast`
// reads or might read. READMEs, scripts and hidden files are not meant for Flux, and are skipped.
std::set<std::string> FindUnreadManifests(const forecast::Forecast& forecast,
                                          std::set<std::string> paths);

// Returns one warning that lists `paths`, the result of FindUnreadManifests(), or none if it is
// empty.
Warnings WarnOfUnlistedFiles(const std::set<std::string>& paths);

}  // namespace flux::checks
