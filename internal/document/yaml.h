#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::document {

// Reads every document of a stream, leaving out empty ones, and resolves aliases and merge keys.
// Errors start with "`name`:line: ".
Result<std::vector<Node>> ParseYaml(std::string_view text, std::string_view name);

// One document, byte for byte as kustomize and flux print it: sorted keys, and a final newline.
std::string ToYaml(const Node& document);
// The same for several, with "---" lines between them.
std::string ToYamlStream(std::span<const Node> documents);

}  // namespace flux::document
