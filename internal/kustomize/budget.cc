#include "internal/kustomize/budget.h"

#include "internal/document/limits.h"
#include "internal/kustomize/limits.h"

namespace flux::kustomize {

Status Budget::Spend(size_t bytes) {
  spent_ += bytes;
  if (spent_ <= kMaxBuildBytes) return context_->Check();
  return Fail(ErrorCode::kInvalid, "the build reads and copies more than {} MiB",
              kMaxBuildBytes >> 20);
}

Status Budget::Spend(const document::Node& value, size_t depth) {
  const document::Extent extent = document::Measure(value);
  if (depth + extent.depth > document::kMaxDepth) {
    return Fail(ErrorCode::kInvalid, "values are nested more than {} deep", document::kMaxDepth);
  }
  return Spend(extent.bytes + extent.values * sizeof(document::Node));
}

}  // namespace flux::kustomize
