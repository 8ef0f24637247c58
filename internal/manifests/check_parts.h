// The parts of CheckBuild(). For this module only.
#pragma once

#include <span>
#include <vector>

#include "internal/manifests/checks.h"

namespace flux::manifests {

// A sync object's spec, against its CRD if that is among `objects`.
void CheckSchema(const document::Node& object, std::span<const document::Node> objects,
                 const release::Version& version, std::vector<Finding>& findings);

void CheckFeatureGates(const document::Node& deployment, const release::Version& version,
                       std::vector<Finding>& findings);

void CheckProxies(std::span<const document::Node> objects, std::vector<Finding>& findings);

}  // namespace flux::manifests
