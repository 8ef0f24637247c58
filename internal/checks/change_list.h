// What a change does to Flux's objects, in lines that a reviewer can approve. The lines name
// objects, and show nothing of their content but the images.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/document/node.h"
#include "internal/release/version.h"

namespace flux::checks {

// The objects of one release on the way of an upgrade. Only its CRDs need be there.
using ReleaseObjects = std::span<const document::Node>;

// The upgrade or downgrade, and each of its stops. Empty if the versions are the same.
std::vector<std::string> DescribeVersionChange(const release::Version& from,
                                               const release::Version& to,
                                               std::span<const release::Version> stops);

// The kinds whose stored objects are migrated on a way that leads through each of `releases`.
std::vector<std::string> DescribeMigrations(std::span<const ReleaseObjects> releases);

// The images, the objects that are added, removed and updated, and the controllers that restart.
std::vector<std::string> DescribeObjectChanges(std::span<const document::Node> before,
                                               std::span<const document::Node> after);

}  // namespace flux::checks
