// Warnings about the post-build variables of the Kustomizations in a forecast.
#pragma once

#include <span>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Whether a variable with no value is tolerated by the `running` controllers, and will not be by
// the `target` ones. Both lists may hold other objects too.
bool BecomesStrict(std::span<const document::Node> running, std::span<const document::Node> target);

// Warns of variables whose names Flux refuses, and of those with no value that a strict controller
// among `target` will meet. A ConfigMap or Secret that does not exist may be made by the same
// apply, so no variable that it could define is said to lack a value. If BecomesStrict(), it also
// lists what could not be checked.
Warnings CheckVariables(const forecast::Forecast& forecast, std::span<const document::Node> running,
                        std::span<const document::Node> target);

}  // namespace flux::checks
