#pragma once

#include <span>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Warns of objects in the forecast whose kind belongs to a Flux controller that nothing installs:
// not `target`, which is what Flux's own directory builds, nor another part of the repository, nor
// another Flux, as the `live_crds` show. Ours is the Flux in `namespace_name`.
Warnings CheckKindsHaveControllers(const forecast::Forecast& forecast,
                                   std::span<const document::Node> target,
                                   std::span<const document::Node> live_crds,
                                   std::string_view namespace_name);

}  // namespace flux::checks
