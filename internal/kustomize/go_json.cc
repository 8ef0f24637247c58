#include "internal/kustomize/go_json.h"

#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::kustomize {
namespace {

std::string GoJsonString(const std::string& text) {
  std::string json = document::ToJson(text);
  // RapidJSON's escapes have capital hex digits.
  for (size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    if (json[at + 1] == 'u') json.replace(at + 2, 4, ToLower(json.substr(at + 2, 4)));
  }
  for (const auto& [from, to] : {std::pair("<", "\\u003c"),
                                 {">", "\\u003e"},
                                 {"&", "\\u0026"},
                                 {"\u2028", "\\u2028"},
                                 {"\u2029", "\\u2029"}}) {
    json = ReplaceAll(json, from, to);
  }
  return json;
}

// `margin` starts each line, and is empty for compact output.
std::string GoJson(const Node& node, const std::string& margin) {
  if (node.is_string()) return GoJsonString(node.text());
  if (IsScalar(node) || IsEmpty(node)) return document::ToJson(node);
  const std::string inner = margin.empty() ? "" : margin + "  ";
  std::vector<std::string> parts;
  for (const Node& item : node.items()) parts.push_back(GoJson(item, inner));
  std::map<std::string_view, const Node::Member*> sorted;
  for (const Node::Member& member : node.members()) sorted[member.key] = &member;
  for (const auto& [key, member] : sorted) {
    parts.push_back(GoJsonString(member->key) + (margin.empty() ? ":" : ": ") +
                    GoJson(member->value, inner));
  }
  const std::string body = inner + Join(parts, "," + inner) + margin;
  return node.is_list() ? "[" + body + "]" : "{" + body + "}";
}

}  // namespace

std::string ToGoJson(const Node& node, bool indented) { return GoJson(node, indented ? "\n" : ""); }

}  // namespace flux::kustomize
