#pragma once

#include <cstddef>

#include "internal/base/context.h"
#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::kustomize {

// Counts what a build reads and copies, since a few lines of input can double an object many times
// over. Spending is also where a build notices the end of its context.
class Budget {
 public:
  // `context` must outlive the budget.
  explicit Budget(const Context& context) : context_(&context) {}

  Status Spend(size_t bytes);
  // Pays for a copy of `value` that will lie `depth` lists and maps down.
  Status Spend(const document::Node& value, size_t depth = 0);

 private:
  const Context* context_;
  size_t spent_ = 0;
};

}  // namespace flux::kustomize
