#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::document {

// Reads one value. The error gives an offset and never quotes the input, which may be a secret.
// Numbers keep their spelling, and the last of a repeated key wins. See limits.h for the depth.
Result<Node> ParseJson(std::string_view text);

// Compact, with keys in the node's own order. Bytes that are not UTF-8 become U+FFFD.
std::string ToJson(const Node& node);

}  // namespace flux::document
