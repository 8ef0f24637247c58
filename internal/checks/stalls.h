// Warnings about waits that will stall once Flux applies the repository.
#pragma once

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Runs readiness::Predict() on the Kustomizations of a forecast, from the built `root` down. It
// gives nothing if the root's own forecast is unknown, since other checks say why, or if
// `root` is null.
Result<Warnings> WarnOfStalls(const document::Node& root, const forecast::Forecast& forecast);

}  // namespace flux::checks
