// What a build refuses, beyond document/limits.h. Each limit is far above real use.
#pragma once

#include <cstddef>

namespace flux::kustomize {

// Kustomizations that include one another, and all that one build loads.
inline constexpr size_t kMaxIncludeDepth = 100;
inline constexpr size_t kMaxKustomizations = 10'000;
// The elements of a list that a strategic-merge patch merges by key.
inline constexpr size_t kMaxMergedElements = 5'000;
// All that one build reads, parses and copies, counting each value as its size in memory.
inline constexpr size_t kMaxBuildBytes = size_t{512} << 20;

}  // namespace flux::kustomize
