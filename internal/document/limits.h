// What the parsers refuse. Each limit is far above real use, and bounds time, memory or stack.
#pragma once

#include <cstddef>

#include "internal/document/node.h"

namespace flux::document {

// Lists and maps inside one another, in JSON or YAML.
inline constexpr size_t kMaxDepth = 256;

// The rest apply to one YAML stream.
inline constexpr size_t kMaxYamlBytes = size_t{64} << 20;
inline constexpr size_t kMaxYamlValues = 4'000'000;
// What anchors and aliases may copy, in values and in bytes of text.
inline constexpr size_t kMaxAliasValues = 1'000'000;
inline constexpr size_t kMaxAliasBytes = size_t{64} << 20;

// The size of a tree, in the terms of these limits.
struct Extent {
  size_t values = 0;
  size_t bytes = 0;
  size_t depth = 0;
};
Extent Measure(const Node& node);

}  // namespace flux::document
