// A release in a directory on this machine.
#pragma once

#include <optional>
#include <string>

#include "internal/release/source.h"

namespace flux::release {

// `path` holds a kustomization, or an unpacked manifests.tar.gz. The version is that of the images
// in its files, if they are of a known release, and otherwise `requested`.
Result<Release> OpenLocalRelease(const std::string& path, const std::optional<Version>& requested);

}  // namespace flux::release
