// Declaring attributes. What follows from a declaration is in schema.cc and validate.cc.
#include "internal/document/json.h"
#include "internal/tf/json.h"
#include "internal/tf/schema.h"

namespace flux::tf {
namespace {

Attribute Nested(std::string name, Type type, std::string description, Attributes nested) {
  Attribute attribute = Typed(std::move(name), std::move(type), std::move(description));
  attribute.nested = std::move(nested);
  return attribute;
}

std::string_view Subject(Validator::Target target) {
  if (target == Validator::Target::kEachElement) return "Each element must";
  return target == Validator::Target::kEachKey ? "Each key must" : "Must";
}

}  // namespace

Attribute Attribute::Required() && {
  required = true;
  optional = false;
  return std::move(*this);
}

Attribute Attribute::Computed() && {
  computed = true;
  optional = false;
  return std::move(*this);
}

Attribute Attribute::OptionalComputed() && {
  computed = true;
  return std::move(*this);
}

Attribute Attribute::Default(Value value) && {
  computed = true;
  return std::move(*this).Fallback(std::move(value));
}

Attribute Attribute::Fallback(Value value) && {
  default_value = std::move(value);
  return std::move(*this);
}

Attribute Attribute::Sensitive() && {
  sensitive = true;
  return std::move(*this);
}

Attribute Attribute::WriteOnly() && {
  write_only = true;
  return std::move(*this).Sensitive();
}

Attribute Attribute::RequiresReplace() && {
  requires_replace = true;
  return std::move(*this);
}

Attribute Attribute::Identifies() && {
  identifies = true;
  return std::move(*this);
}

Attribute Attribute::Validate(Validator validator) && {
  validators.push_back(std::move(validator));
  return std::move(*this);
}

Attribute Attribute::ConflictsWith(std::string sibling) && {
  conflicts_with.push_back(std::move(sibling));
  return std::move(*this);
}

Attribute Attribute::Needs(std::string sibling) && {
  needs.push_back(std::move(sibling));
  return std::move(*this);
}

std::string Attribute::Documentation() const {
  std::string text = description;
  for (const Validator& validator : validators) {
    text += fmt::format(" {} be {}.", Subject(validator.target), validator.requirement);
  }
  for (const std::string& sibling : needs) text += fmt::format(" Needs `{}`.", sibling);
  for (const std::string& sibling : conflicts_with) {
    text += fmt::format(" Conflicts with `{}`.", sibling);
  }
  // An object's attributes state their own defaults.
  if (!default_value.is_null() && nested.empty()) {
    const std::string& plain = default_value.text();
    text += fmt::format(" Defaults to `{}`.",
                        plain.empty() ? document::ToJson(ToNode(default_value)) : plain);
  }
  if (requires_replace) text += " Changing it replaces the resource.";
  return text;
}

Attribute Typed(std::string name, Type type, std::string description) {
  return {.name = std::move(name), .description = std::move(description), .type = std::move(type)};
}

Attribute String(std::string name, std::string description) {
  return Typed(std::move(name), Type::String(), std::move(description));
}

Attribute Bool(std::string name, std::string description) {
  return Typed(std::move(name), Type::Bool(), std::move(description));
}

Attribute Number(std::string name, std::string description) {
  return Typed(std::move(name), Type::Number(), std::move(description));
}

Attribute Dynamic(std::string name, std::string description) {
  return Typed(std::move(name), Type::Dynamic(), std::move(description));
}

Attribute StringList(std::string name, std::string description) {
  return Typed(std::move(name), Type::List(Type::String()), std::move(description));
}

Attribute StringSet(std::string name, std::string description) {
  return Typed(std::move(name), Type::Set(Type::String()), std::move(description));
}

Attribute StringMap(std::string name, std::string description) {
  return Typed(std::move(name), Type::Map(Type::String()), std::move(description));
}

Attribute Object(std::string name, std::string description, Attributes nested) {
  Type type = ObjectType(nested);
  return Nested(std::move(name), std::move(type), std::move(description), std::move(nested));
}

Attribute ObjectList(std::string name, std::string description, Attributes nested) {
  Type type = Type::List(ObjectType(nested));
  return Nested(std::move(name), std::move(type), std::move(description), std::move(nested));
}

Attribute ObjectMap(std::string name, std::string description, Attributes nested) {
  Type type = Type::Map(ObjectType(nested));
  return Nested(std::move(name), std::move(type), std::move(description), std::move(nested));
}

Type ObjectType(const Attributes& attributes) {
  std::vector<std::pair<std::string, Type>> types;
  for (const Attribute& attribute : attributes) types.emplace_back(attribute.name, attribute.type);
  return Type::Object(std::move(types));
}

}  // namespace flux::tf
