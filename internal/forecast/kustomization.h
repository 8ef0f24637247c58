// Forecasts one Kustomization. forecast.h defines the terms.
#pragma once

#include <functional>
#include <vector>

#include "internal/forecast/forecast.h"

namespace flux::forecast {

struct KustomizationInputs {
  std::function<Variables()> variables;  // called only if the variables are needed
  kustomize::RemoteLoader* remote = nullptr;
  // The directory of Flux's own files, set only for the root. Most settings change those files, so
  // they are left out of the input's digest, and are built alone if the whole path does not build.
  std::string flux_directory;
};

// Completes `predicted`, whose `kustomization` and `source` must be set. Returns the objects that
// belong in Forecast::declared. Fails only if the context ends.
Result<std::vector<Node>> ForecastKustomization(const Context& context,
                                                const KustomizationInputs& inputs,
                                                KustomizationForecast& predicted);

}  // namespace flux::forecast
