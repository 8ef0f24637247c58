// The forecast for one Kustomization.
#pragma once

#include <functional>
#include <vector>

#include "internal/forecast/forecast.h"

namespace flux::forecast {

struct HoldingInputs {
  std::function<Variables()> variables;  // called only if they are needed
  kustomize::RemoteLoader* remote = nullptr;
  // Set for the root. Flux's own files change with most settings, so they are built apart when the
  // whole path does not build, and are no part of the input's digest.
  std::string flux_directory;
};

// Fills in a holding that has its `kustomization` and `source`, and returns the objects that belong
// in Forecast::declared. Fails only if the context ends.
Result<std::vector<Node>> FillHolding(const Context& context, const HoldingInputs& inputs,
                                      KustomizationForecast& holding);

}  // namespace flux::forecast
