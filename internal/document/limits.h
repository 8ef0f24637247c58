// What the parsers refuse. Each limit is far above real use, and bounds time, memory or stack.
#pragma once

#include <cstddef>

namespace flux::document {

// Lists and maps inside one another, in JSON or YAML.
inline constexpr size_t kMaxDepth = 256;

// The rest apply to one YAML stream.
inline constexpr size_t kMaxYamlBytes = size_t{64} << 20;
inline constexpr size_t kMaxYamlValues = 4'000'000;
// What anchors and aliases may copy, in values and in bytes of text.
inline constexpr size_t kMaxAliasValues = 1'000'000;
inline constexpr size_t kMaxAliasBytes = size_t{64} << 20;

}  // namespace flux::document
