#include "internal/kustomize/field_spec.h"

#include <algorithm>
#include <span>

#include "internal/base/strings.h"
#include "internal/document/limits.h"

namespace flux::kustomize {
namespace {

Status Walk(Node& node, std::span<const std::string> path, Leaf leaf, const FieldVisitor& visit) {
  if (path.empty()) return visit(node);
  if (node.is_null()) return {};
  if (node.is_list()) {
    for (Node& item : node.items()) TRY(Walk(item, path, leaf, visit));
    return {};
  }
  if (!node.is_map()) {
    return Fail(ErrorCode::kInvalid, "expected a map, and found {}", DescribeType(node));
  }
  std::string_view key = Trim(path.front());
  const bool list = ConsumeSuffix(key, "[]");
  if (key.empty() || key == "*" || key == "-" || key.starts_with('[') || ParseInt(key)) {
    return Fail(ErrorCode::kInvalid, "{} is not a field's name", Quote(key));
  }
  const bool create = leaf != Leaf::kNothing && !list;
  Node* child = create ? &node.Ensure(key) : node.Find(key);
  if (child == nullptr) return {};
  if (child->is_null() && list) *child = Node::List();
  if (child->is_null() && create) {
    *child = path.size() > 1 || leaf == Leaf::kMap ? Node::Map() : Node(child->text());
  }
  return Walk(*child, path.subspan(1), leaf, visit);
}

}  // namespace

FieldSpecs ToFieldSpecs(const Node& list) {
  FieldSpecs specs;
  for (const Node& item : list.items()) {
    specs.push_back({Gvk::FromFields(item), item["path"].text(), item["create"].AsBool()});
  }
  return specs;
}

Status MergeFieldSpecs(FieldSpecs& specs, const FieldSpecs& more) {
  for (const FieldSpec& spec : more) {
    const auto same = std::ranges::find_if(specs, [&](const FieldSpec& known) {
      return known.path == spec.path && known.gvk.Matches(spec.gvk);
    });
    if (same == specs.end()) {
      specs.push_back(spec);
    } else if (same->create != spec.create) {
      return Fail(ErrorCode::kInvalid, "two field specs for {} have different values for create",
                  spec.path);
    }
  }
  return {};
}

std::vector<std::string> SplitEscaped(std::string_view path, char separator) {
  if (path.starts_with(separator)) path.remove_prefix(1);
  std::vector<std::string> parts(1);
  for (const char c : path) {
    if (c != separator) {
      parts.back() += c;
    } else if (parts.back().ends_with('\\')) {
      parts.back().back() = separator;
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

Status VisitPath(Node& object, const FieldSpec& spec, Leaf leaf, const FieldVisitor& visit) {
  const std::vector<std::string> path = SplitEscaped(spec.path, '/');
  if (path.size() > document::kMaxDepth) {
    return Fail(ErrorCode::kInvalid, "a field path has more than {} parts", document::kMaxDepth);
  }
  return While(spec.path, Walk(object, path, spec.create ? leaf : Leaf::kNothing, visit));
}

Status VisitFields(Node& object, const FieldSpecs& specs, Leaf leaf, const FieldVisitor& visit) {
  const Gvk gvk = Gvk::FromObject(object);
  for (const FieldSpec& spec : specs) {
    if (gvk.Matches(spec.gvk)) TRY(VisitPath(object, spec, leaf, visit));
  }
  return {};
}

}  // namespace flux::kustomize
