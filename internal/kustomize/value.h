// Values during a build. kustomize edits YAML's syntax tree and settles types only when it prints,
// so what a scalar becomes depends on how the one that it replaces was written. Objects are
// therefore kept as written (see document::YamlOptions), and changed through these functions.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::kustomize {

using document::Node;
using StringMap = std::map<std::string, std::string>;

inline bool IsScalar(const Node& node) { return !node.is_list() && !node.is_map(); }
// Null, {} or [].
bool IsEmpty(const Node& node);
// A scalar's spelling; "" for null, a list or a map.
const std::string& TextOf(const Node& node);
// "a list", "a number" and so on, for messages.
std::string_view DescribeType(const Node& node);
Status ExpectScalar(const Node& node);

// A scalar that is whatever its text looks like.
Node Inferred(std::string text);
// Quotes a string that would otherwise read as another type.
void QuoteIfAmbiguous(Node& node);
// Puts `value` in the place of `node`, whose quotes it keeps: 2 in place of "1" is "2".
void Assign(Node& node, Node value);
// Changes a scalar's text and keeps its type, which the text may then fail to fit.
void Respell(Node& node, std::string text);

// To be called for a key that kustomize adds without quotes: it cannot print one such as 8080.
void NoteNewKey(Node& map, std::string_view key);

// The spelling of each of a map's values.
StringMap ToStringMap(const Node& map);
// Sets `key` to a map of strings, or removes it if there are none.
void SetStringMap(Node& parent, std::string_view key, const StringMap& entries);

// Turns a tree as written into the plain values that kustomize would print.
Status Settle(Node& node);
// The reverse, for plain values that kustomize writes as YAML and reads again.
void Unsettle(Node& node);

// The items of a list of strings.
std::vector<std::string> ToStrings(const Node& list);
// A document that is part of this program.
Node ParseTable(std::string_view yaml);

}  // namespace flux::kustomize
