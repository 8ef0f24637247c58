// The forecast stage: what every Kustomization would apply, without the change and with it.
#pragma once

#include <memory>

#include "internal/forecast/change_forecast.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

using SharedForecast = std::shared_ptr<const forecast::ChangeForecast>;

// Reads the cluster's Kustomizations, and whichever sources and variables the forecasts turn out to
// need. What cannot be read makes a forecast unknown, and is no error.
Result<SharedForecast> ForecastChange(const Operation& operation, const Request& request,
                                      const Reading& reading,
                                      const forecast::PlannedChange& change);

}  // namespace flux::lifecycle
