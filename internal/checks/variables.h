// Warns of post-build variables that would stop a Kustomization from syncing.
//
// Terms:
//   unset   a variable that has neither a value nor a default
//   strict  a kustomize-controller that fails on an unset variable. That is the default from Flux
//           2.9
#pragma once

#include <span>

#include "internal/base/warning.h"
#include "internal/forecast/forecast.h"

namespace flux::checks {

// Whether the `running` kustomize-controllers are all lenient and one in `target` is strict. Both
// lists may contain other objects too.
bool BecomesStrict(std::span<const document::Node> running, std::span<const document::Node> target);

// Warns of variable names that Flux refuses, and of unset variables that a strict controller in
// `target` will reconcile. The same apply may create a missing ConfigMap or Secret, so a variable
// that it could define is not reported as unset. If BecomesStrict(), another warning lists what
// could not be checked.
Warnings CheckVariables(const forecast::Forecast& forecast, std::span<const document::Node> running,
                        std::span<const document::Node> target);

}  // namespace flux::checks
