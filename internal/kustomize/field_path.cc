#include "internal/kustomize/field_path.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/limits.h"
#include "internal/kustomize/field_spec.h"
#include "internal/kustomize/selector.h"

namespace flux::kustomize {
namespace {

bool IsFilter(std::string_view part) { return part.starts_with('[') && part.ends_with(']'); }
bool IsIndex(std::string_view part) { return ParseInt(part).value_or(-1) >= 0; }

// An empty key stands for the item itself.
Result<std::pair<std::string, std::string>> ParseFilter(std::string_view part) {
  const auto halves = Cut(part.substr(1, part.size() - 2), "=");
  if (!halves) return Fail(ErrorCode::kInvalid, "the list filter {} must be [key=value]", part);
  return std::pair(std::string(halves->first), std::string(halves->second));
}

Status ExpectContainer(const Node& node, bool list, std::string_view part) {
  if (node.is_null() || (list ? node.is_list() : node.is_map())) return {};
  return Fail(ErrorCode::kInvalid, "the path segment {} needs {}, not {}", part,
              list ? "a list" : "a map", DescribeType(node));
}

Result<const Node*> Child(const Node& node, std::string_view part) {
  if (part == "*") return Fail(ErrorCode::kInvalid, "a source's field path cannot have a wildcard");
  const bool list = part == "-" || IsIndex(part) || IsFilter(part);
  TRY(ExpectContainer(node, list, part));
  if (!list) return node.Find(part);
  const std::vector<Node>& items = node.items();
  if (!IsFilter(part)) {
    const size_t index = part == "-" ? items.size() - 1 : *ParseInt(part);
    return index < items.size() ? &items[index] : nullptr;
  }
  const auto [key, value] = TRY(ParseFilter(part));
  for (const Node& item : items) {
    const Node* compared = key.empty() ? &item : item.Find(key);
    if (compared != nullptr && compared->text() == value) return &item;
  }
  return nullptr;
}

struct Matcher {
  const Node* seed;
  const MatchVisitor& visit;

  // What to add where the path goes on with `rest`.
  Node Blank(FieldPath rest) const {
    if (rest.empty()) return *seed;
    return IsIndex(rest[0]) || IsFilter(rest[0]) ? Node::List() : Node::Map();
  }

  Status Walk(Node& node, FieldPath path) const {
    if (path.empty() || (IsScalar(node) && !node.is_null())) return visit(node, path);
    const std::string& part = path[0];
    const FieldPath rest = path.subspan(1);
    TRY(ExpectContainer(node, part == "*" || IsIndex(part) || IsFilter(part), part));
    if (node.is_null()) return {};
    if (IsFilter(part)) return WalkFiltered(node, part, rest);
    if (part == "*") {
      for (Node& item : node.items()) TRY(Walk(item, rest));
      return {};
    }
    if (node.is_list()) {
      const size_t index = *ParseInt(part);
      if (index == node.items().size() && seed != nullptr) node.Append(Blank(rest));
      if (index < node.items().size()) return Walk(node.items()[index], rest);
      return Fail(ErrorCode::kInvalid, "{} is not an index in a list of length {}", index,
                  node.items().size());
    }
    if (seed != nullptr && node.Find(part) == nullptr) node.Ensure(part) = Blank(rest);
    Node* child = node.Find(part);
    return child != nullptr ? Walk(*child, rest) : Status();
  }

  Status WalkFiltered(Node& list, std::string_view filter, FieldPath rest) const {
    const auto [key, expression] = TRY(ParseFilter(filter));
    const Pattern pattern = TRY(Pattern::Compile(expression));
    const auto matches = [&, &name = key](const Node& item) {
      const Node* compared = name.empty() ? &item : item.Find(name);
      if (compared == nullptr) return false;
      // kustomize matches the value as it would print it, so an anchor meets the quotes.
      const bool quoted = compared->mark() == Node::Mark::kQuoted;
      return pattern.Matches(quoted ? Quote(compared->text()) : compared->text());
    };
    if (seed != nullptr && std::ranges::none_of(list.items(), matches)) {
      list.Append(key.empty() ? Inferred(expression) : Node::Map({{key, Inferred(expression)}}));
    }
    for (Node& item : list.items()) {
      if (matches(item)) TRY(Walk(item, key.empty() ? FieldPath() : rest));
    }
    return {};
  }
};

}  // namespace

Result<std::vector<std::string>> SplitFieldPath(std::string_view text) {
  std::vector<std::string> parts;
  bool bracketed = false;
  for (std::string& piece : SplitEscaped(text, '.')) {
    if (!bracketed) {
      bracketed = piece.starts_with('[') && !piece.ends_with(']');
      parts.push_back(std::move(piece));
      continue;
    }
    std::string& part = parts.back().append(".").append(piece);
    bracketed = !piece.ends_with(']');
    if (!bracketed && !part.contains('=')) part = part.substr(1, part.size() - 2);
  }
  if (parts.size() <= document::kMaxDepth) return parts;
  return Fail(ErrorCode::kInvalid, "a field path has more than {} parts", document::kMaxDepth);
}

Result<const Node*> LookUp(const Node& root, FieldPath path) {
  const Node* node = &root;
  for (const std::string& part : path) {
    if (node != nullptr && !Trim(part).empty()) node = TRY(Child(*node, Trim(part)));
  }
  return node;
}

Status VisitMatches(Node& root, FieldPath path, const Node* seed, const MatchVisitor& visit) {
  return Matcher{seed, visit}.Walk(root, path);
}

}  // namespace flux::kustomize
