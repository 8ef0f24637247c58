// A release in a directory on this machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/release/source.h"

namespace flux::release {

// The names in a directory, sorted.
Result<std::vector<std::string>> ListLocalDirectory(const std::string& path);

// `path` holds a kustomization, or an unpacked manifests.tar.gz. The version is that of the images
// in its files, if they are of a known release, and otherwise `requested`.
Result<Release> OpenLocalRelease(const std::string& path, const std::optional<Version>& requested);

}  // namespace flux::release
