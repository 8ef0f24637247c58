#include "internal/tf/json.h"

#include "internal/document/json.h"
#include "internal/tf/diagnostics.h"

namespace flux::tf {
namespace {

using document::Node;

Result<Value> FromNode(const Node& node, const Type& type, const Path& path);

std::unexpected<Error> Mismatch(const Type& type, const Path& path) {
  return Fail(ErrorCode::kInvalid, "{} is not of type {}",
              path.steps().empty() ? "the value" : path.ToString(), type.ToJson());
}

Result<Value> FromList(const Node& node, const Type& type, const Path& path) {
  std::vector<Value> items;
  for (const Node& item : node.items()) {
    const Type* item_type = type.At(items.size());
    if (item_type == nullptr) return Mismatch(type, path);
    items.push_back(TRY(FromNode(item, *item_type, path.Index(items.size()))));
  }
  return type.kind() == Type::Kind::kSet ? Value::Set(std::move(items))
                                         : Value::List(std::move(items));
}

Result<Value> FromMap(const Node& node, const Type& type, const Path& path) {
  Value::Members members;
  for (const std::string& name : type.names()) members[name] = Value();
  for (const auto& [key, member] : node.members()) {
    const Type* member_type = type.At(key);
    if (member_type == nullptr) continue;
    const Path inner = type.kind() == Type::Kind::kMap ? path.Key(key) : path.Attribute(key);
    members[key] = TRY(FromNode(member, *member_type, inner));
  }
  return Value::Map(std::move(members));
}

Result<Value> FromNode(const Node& node, const Type& type, const Path& path) {
  if (node.is_null()) return Value();
  const Type::Kind kind = type.kind();
  if (kind == Type::Kind::kDynamic) {
    Type exact = TRY(Type::FromJson(node["type"]));
    const Value value = TRY(FromNode(node["value"], exact, path));
    return value.WithExactType(std::move(exact));
  }
  const bool is_number = node.type() == Node::Type::kInt || node.type() == Node::Type::kFloat;
  if (kind == Type::Kind::kNumber && is_number) return Value::Number(node.text());
  if (kind == Type::Kind::kBool && node.type() == Node::Type::kBool) return Value(node.AsBool());
  if (kind == Type::Kind::kString && node.is_string()) return Value(node.text());
  if (type.is_sequence() && node.is_list()) return FromList(node, type, path);
  if (type.is_mapping() && node.is_map()) return FromMap(node, type, path);
  return Mismatch(type, path);
}

}  // namespace

Result<Value> DecodeJson(std::string_view json, const Type& type) {
  return FromNode(TRY(document::ParseJson(json)), type, Path());
}

Node ToNode(const Value& value) {
  if (!value.has_value()) return {};
  if (value.kind() == Value::Kind::kBool) return value.AsBool();
  if (value.kind() == Value::Kind::kString) return value.text();
  if (value.kind() == Value::Kind::kNumber) {
    const bool whole = value.text().find_first_not_of("-0123456789") == std::string::npos;
    return Node::Scalar(whole ? Node::Type::kInt : Node::Type::kFloat, value.text());
  }
  Node node = value.is_sequence() ? Node::List() : Node::Map();
  for (const Value& item : value.items()) node.Append(ToNode(item));
  for (const auto& [key, member] : value.members()) node.members().push_back({key, ToNode(member)});
  return node;
}

}  // namespace flux::tf
