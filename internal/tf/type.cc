#include "internal/tf/type.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"
#include "internal/document/node.h"

namespace flux::tf {
namespace {

// In the order of Type::Kind.
constexpr std::array<std::string_view, 9> kKindNames{"dynamic", "bool", "number", "string", "list",
                                                     "set",     "map",  "tuple",  "object"};

}  // namespace

Type Type::List(Type element) { return Type(Kind::kList, {std::move(element)}); }
Type Type::Set(Type element) { return Type(Kind::kSet, {std::move(element)}); }
Type Type::Map(Type element) { return Type(Kind::kMap, {std::move(element)}); }
Type Type::Tuple(std::vector<Type> elements) { return Type(Kind::kTuple, std::move(elements)); }

Type Type::Object(std::vector<std::pair<std::string, Type>> attributes) {
  std::ranges::sort(attributes, {}, &std::pair<std::string, Type>::first);
  Type type(Kind::kObject);
  for (auto& [name, child] : attributes) {
    type.names_.push_back(std::move(name));
    type.children_.push_back(std::move(child));
  }
  return type;
}

Result<Type> Type::FromJson(const document::Node& json) {
  const bool compound = json.items().size() >= 2;
  const std::string& name = (compound ? json.items()[0] : json).AsString();
  const auto* found = std::ranges::find(kKindNames, name);
  const auto kind = static_cast<Kind>(found - kKindNames.begin());
  if (found == kKindNames.end() || compound != (kind >= Kind::kList)) {
    return Fail(ErrorCode::kInvalid, "a dynamic value has a malformed type");
  }
  if (!compound) return Type(kind);

  const document::Node& parts = json.items()[1];
  if (kind == Kind::kObject) {
    std::vector<std::pair<std::string, Type>> attributes;
    for (const auto& [key, part] : parts.members()) {
      attributes.emplace_back(key, TRY(FromJson(part)));
    }
    return Object(std::move(attributes));
  }
  Type type(kind);
  if (kind == Kind::kTuple) {
    for (const document::Node& part : parts.items()) type.children_.push_back(TRY(FromJson(part)));
  } else {
    type.children_.push_back(TRY(FromJson(parts)));
  }
  return type;
}

std::string Type::ToJson() const {
  std::string name = Quote(kKindNames[static_cast<size_t>(kind_)]);
  if (kind_ < Kind::kList) return name;
  std::vector<std::string> parts;
  for (size_t i = 0; i < children_.size(); ++i) {
    parts.push_back((kind_ == Kind::kObject ? Quote(names_[i]) + ":" : "") + children_[i].ToJson());
  }
  if (kind_ == Kind::kObject) return fmt::format("[{},{{{}}}]", name, Join(parts, ","));
  if (kind_ == Kind::kTuple) return fmt::format("[{},[{}]]", name, Join(parts, ","));
  return fmt::format("[{},{}]", name, parts.front());
}

const Type* Type::At(size_t index) const {
  if (kind_ == Kind::kTuple) return index < children_.size() ? &children_[index] : nullptr;
  return is_sequence() ? &children_.front() : nullptr;
}

const Type* Type::At(std::string_view key) const {
  if (kind_ == Kind::kMap) return &children_.front();
  const auto found = std::ranges::lower_bound(names_, key);
  return found != names_.end() && *found == key ? &children_[found - names_.begin()] : nullptr;
}

}  // namespace flux::tf
