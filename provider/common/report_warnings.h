#pragma once

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/tf/operation.h"

namespace flux::provider {

inline void AddWarnings(tf::Operation& operation, const Warnings& warnings) {
  for (const Warning& warning : warnings)
    operation.diagnostics.AddWarning(warning.summary, warning.detail);
}

// Adds the warnings of a finished step to Terraform's diagnostics, and returns the step's result.
// The warnings are reported even if the step failed.
template <typename T>
Result<T> ReportWarnings(tf::Operation& operation, const WarningLog& warnings, Result<T> result) {
  AddWarnings(operation, warnings.all());
  return result;
}

}  // namespace flux::provider
