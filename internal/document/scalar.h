// What an unquoted YAML scalar means, as the Go libraries in Kubernetes' tools read it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::document {

enum class ScalarRules : uint8_t {
  // Only true and false are booleans. This is how kustomize reads objects.
  kYaml12,
  // So are yes, no, on, off, y and n. This is how kubectl reads objects, and kustomize reads
  // kustomization files and JSON patches.
  kYaml11,
};

// The type of an unquoted scalar. A timestamp is a string.
Node::Type PlainType(std::string_view text, ScalarRules rules);

// Whether any YAML 1.1 or 1.2 reader would take `text`, unquoted, for other than a string.
bool NeedsQuotes(std::string_view text);

// A scalar of that type, in JSON's spelling: 0x10 is 16, and 1.0 is the integer 1. Fails if `text`
// is not of the type, or is infinity or NaN.
Result<Node> CanonicalScalar(Node::Type type, std::string_view text, ScalarRules rules);

// A float as Go prints it by default: a million is 1e+06.
std::string GoFloat(double value);

// A number's JSON spelling as go-yaml prints it: 1234567.5 is 1.2345675e+06.
std::string YamlNumber(std::string_view json);

// Turns a tree read as written into what a trip through JSON leaves of it: scalars get JSON's
// spelling, unquoted timestamps become RFC 3339 text, and marks go. Fails on what JSON cannot hold.
// The error starts with the path to the value, such as "spec.ports[0]: ".
Status Normalize(Node& node);

}  // namespace flux::document
