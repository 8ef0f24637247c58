// Warns of Flux objects in Git, such as a HelmRelease, whose controller is not installed.
#pragma once

#include <span>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Returns one warning for each missing controller that an object in `forecast` needs. A controller
// counts as installed if it is in `target` (the objects that Flux's own directory builds), if
// another part of the repository declares it, or if `live_crds` show that a Flux outside
// `namespace_name` has it.
Warnings CheckKindsHaveControllers(const forecast::Forecast& forecast,
                                   std::span<const document::Node> target,
                                   std::span<const document::Node> live_crds,
                                   std::string_view namespace_name);

}  // namespace flux::checks
