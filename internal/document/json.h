#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::document {

// Reads one value. The error gives an offset and never quotes the input, which may be a secret.
Result<Node> ParseJson(std::string_view text);

// Compact, with keys in the node's own order.
std::string ToJson(const Node& node);

}  // namespace flux::document
