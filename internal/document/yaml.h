#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"
#include "internal/document/scalar.h"

namespace flux::document {

struct YamlOptions {
  ScalarRules rules = ScalarRules::kYaml12;
  // Scalars keep their spelling ("0x10", "True", "~") and are marked (see Node::Mark). Such a tree
  // must go through Normalize before it is compared or written.
  bool as_written = false;
  // kFirstWins marks the map, and so leaves the refusal to Normalize.
  enum class Duplicates : uint8_t { kRefuse, kFirstWins, kLastWins };
  Duplicates duplicate_keys = Duplicates::kRefuse;
  // The number of the first line, for text that is part of a larger file.
  int first_line = 1;
  // Reads no further than the first document, even if that is empty.
  bool first_document_only = false;
};

// Reads every document of a stream, leaving out empty ones, and resolves aliases and merge keys.
// Errors start with "`name`:line: ". See limits.h for what is too large.
Result<std::vector<Node>> ParseYaml(std::string_view text, std::string_view name,
                                    const YamlOptions& options = {});

// One document, byte for byte as kustomize and flux print it: sorted keys, and a final newline.
// Bytes that are not UTF-8 become U+FFFD.
std::string ToYaml(const Node& document);
// The same for several, with "---" lines between them.
std::string ToYamlStream(std::span<const Node> documents);

}  // namespace flux::document
