#include "internal/kustomize/value.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "internal/document/scalar.h"
#include "internal/document/utf8.h"
#include "internal/document/yaml.h"

namespace flux::kustomize {
namespace {

using Mark = Node::Mark;
using Type = Node::Type;

bool IsQuoted(const Node& node) {
  return node.mark() == Mark::kQuoted || node.mark() == Mark::kFolded;
}

// Gives `node` a new value, and keeps its place in the file and its group.
void Overwrite(Node& node, Node value, Mark mark) {
  value.set_mark(mark);
  value.set_line(node.line());
  value.set_group(node.group());
  node = std::move(value);
}

bool FitsBlockScalar(std::string_view text) {
  if (text.ends_with(' ') || text.contains(" \n")) return false;
  while (!text.empty()) {
    const char32_t c = document::ConsumeCodePoint(text);
    const bool control = (c < ' ' && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0);
    if (control || c == 0xFEFF || c > 0xFFFD) return false;
  }
  return true;
}

// What is left of a folded scalar once go-yaml has written it and read it again. To decide whether
// a line break needs doubling, its writer looks at the first line where it should look at the next.
std::string Refold(std::string_view text) {
  const size_t first = text.find_first_not_of('\n');
  if (first == std::string_view::npos || !FitsBlockScalar(text)) return std::string(text);
  const auto indented = [&](size_t at) { return text[at] == ' ' || text[at] == '\t'; };
  std::string result(first, '\n');
  for (size_t start = first; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    const size_t next = std::min(text.find_first_not_of('\n', end), text.size());
    const bool last = next == text.size();
    size_t breaks = next - end;
    result.append(text.substr(start, end - start));
    if (!indented(start) && !indented(first) && (last ? breaks > 1 : indented(next))) ++breaks;
    if (!indented(start) && indented(first) && !last && !indented(next) && --breaks == 0) {
      result += ' ';
    }
    result.append(breaks, '\n');
    start = next;
  }
  return result;
}

// What go-yaml changes by writing a tree and reading it again. Inside brackets or braces it quotes
// an empty null, and a timestamp with a colon.
void Reprint(Node& node, bool in_flow) {
  if (in_flow && IsScalar(node) && (node.text().empty() || node.text().contains(':'))) {
    Overwrite(node, node.text(), Mark::kQuoted);
  } else if (!in_flow && node.mark() == Mark::kFolded) {
    Overwrite(node, Refold(node.text()), Mark::kQuoted);
  }
  in_flow = in_flow || node.mark() == Mark::kFlow;
  for (Node& item : node.items()) Reprint(item, in_flow);
  for (Node::Member& member : node.members()) Reprint(member.value, in_flow);
}

// Whether YAML's syntax alone keeps `text` from being written plain.
bool BreaksPlainSyntax(std::string_view text) {
  return text.contains('\n') || text.contains(": ") || text.contains(" #") || text.ends_with(':') ||
         text.ends_with(' ') || text.starts_with("- ") ||
         text.find_first_of(" #,[]{}&*!|>'\"%@`") == 0;
}

}  // namespace

bool IsEmpty(const Node& node) {
  return node.is_null() || (!IsScalar(node) && node.items().empty() && node.members().empty());
}

const std::string& TextOf(const Node& node) {
  return node.is_null() ? node.AsString() : node.text();
}

std::string_view DescribeType(const Node& node) {
  if (node.is_null()) return "null";
  if (node.is_list()) return "a list";
  if (node.is_map()) return "a map";
  if (node.is_string()) return "a string";
  return node.type() == Type::kBool ? "a boolean" : "a number";
}

Status ExpectScalar(const Node& node) {
  if (IsScalar(node)) return {};
  return Fail(ErrorCode::kInvalid, "expected a single value, and found {}", DescribeType(node));
}

Node Inferred(std::string text) {
  const Type type = document::PlainType(text, document::ScalarRules::kYaml12);
  Node node = Node::Scalar(type, std::move(text));
  node.set_mark(Mark::kInferred);
  return node;
}

void QuoteIfAmbiguous(Node& node) {
  const bool text = node.mark() == Mark::kInferred || (node.is_string() && !IsQuoted(node));
  if (text && !node.text().empty() &&
      document::PlainType(node.text(), document::ScalarRules::kYaml11) != Type::kString) {
    Overwrite(node, node.text(), Mark::kQuoted);
  }
}

void Assign(Node& node, Node value) {
  Mark mark = IsQuoted(value) ? Mark::kNone : value.mark();
  if (IsQuoted(node) && IsScalar(value)) {
    mark = node.mark();
    value = Node(value.text());
  } else if (mark == Mark::kNone || mark == Mark::kFlow) {
    mark = node.mark() == Mark::kFlow ? Mark::kFlow : Mark::kNone;
  }
  Overwrite(node, std::move(value), mark);
}

void Respell(Node& node, std::string text) {
  if (node.mark() == Mark::kInferred) return Assign(node, Inferred(std::move(text)));
  Overwrite(node, Node::Scalar(node.type(), std::move(text)),
            IsQuoted(node) ? node.mark() : Mark::kNone);
}

void NoteNewKey(Node& map, std::string_view key) {
  if (!key.empty() && document::PlainType(key, document::ScalarRules::kYaml12) != Type::kString) {
    map.set_mark(Mark::kNonStringKey);
  }
}

StringMap ToStringMap(const Node& map) {
  StringMap entries;
  for (const auto& [key, value] : map.members()) entries[key] = value.text();
  return entries;
}

void SetStringMap(Node& parent, std::string_view key, const StringMap& entries) {
  parent.Erase(key);
  if (entries.empty()) return;
  Node& map = parent.Ensure(key) = Node::Map();
  for (const auto& [name, text] : entries) {
    NoteNewKey(map, name);
    map.members().push_back({name, text});
    Node& value = map.members().back().value;
    if (text.contains('\n')) value.set_mark(Mark::kQuoted);
    QuoteIfAmbiguous(value);
  }
}

Status Settle(Node& node) {
  // Only the outermost map's keys are read as strings, whatever they look like.
  if (node.mark() == Mark::kNonStringKey) node.set_mark(Mark::kNone);
  Reprint(node, false);
  return document::Normalize(node);
}

void Unsettle(Node& node) {
  if (node.is_null()) {
    node = Node::Scalar(Type::kNull, "null");
  } else if (IsEmpty(node)) {
    node.set_mark(Mark::kFlow);
  } else if (node.is_string()) {
    const bool quoted = document::NeedsQuotes(node.text()) || BreaksPlainSyntax(node.text());
    node.set_mark(quoted ? Mark::kQuoted : Mark::kNone);
  } else if (node.type() == Type::kInt || node.type() == Type::kFloat) {
    // On the way every number is a double.
    node = Inferred(document::GoFloat(std::strtod(node.text().c_str(), nullptr)));
    node.set_mark(Mark::kPlain);
  }
  for (Node& item : node.items()) Unsettle(item);
  for (Node::Member& member : node.members()) Unsettle(member.value);
}

std::vector<std::string> ToStrings(const Node& list) {
  std::vector<std::string> strings;
  strings.reserve(list.items().size());
  for (const Node& item : list.items()) strings.push_back(item.text());
  return strings;
}

Node ParseTable(std::string_view yaml) { return document::ParseYaml(yaml, "table").value().at(0); }

}  // namespace flux::kustomize
