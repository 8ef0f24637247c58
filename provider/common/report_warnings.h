#pragma once

#include <utility>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/tf/operation.h"

namespace flux::provider {

// Moves the warnings of a finished step into Terraform's diagnostics, and returns the step's
// result. The warnings are reported even if the step failed.
template <typename T>
Result<T> ReportWarnings(tf::Operation& operation, Warnings& warnings, Result<T> result) {
  for (Warning& warning : std::exchange(warnings, {})) {
    operation.diagnostics.AddWarning(std::move(warning.summary), std::move(warning.detail));
  }
  return result;
}

}  // namespace flux::provider
