// The releases that the provider knows. A manifests.tar.gz does not state its own version, so the
// images in it are the only way to tell.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/release/version.h"

namespace flux::release {

inline constexpr std::array<std::string_view, 7> kComponents = {
    "source-controller",       "kustomize-controller",       "helm-controller",
    "notification-controller", "image-reflector-controller", "image-automation-controller",
    "source-watcher"};

// The release that has all the controller images named in `texts`, which are image references or
// whole manifests. Where several have, `likely` if it is among them, and otherwise the newest.
std::optional<Version> IdentifyRelease(std::span<const std::string> texts,
                                       const std::optional<Version>& likely = {});

// Newest first.
std::vector<Version> KnownReleases();

// The last known release of Flux 2.`minor`.
Version NewestPatchOf(int minor);

}  // namespace flux::release
