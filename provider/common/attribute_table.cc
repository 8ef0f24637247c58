#include "provider/common/attribute_table.h"

#include "internal/base/duration.h"
#include "internal/tf/json.h"

namespace flux::provider {
namespace {

using tf::Value;

// A field that can hold any value of its attribute.
template <typename T, typename ToField, typename ToValue>
Field Converted(T* field, ToField to_field, ToValue to_value) {
  return Field(
      [=](const Value& value) {
        *field = to_field(value);
        return Status();
      },
      [=] { return Value(to_value(*field)); });
}

Value FromNode(const document::Node& node) {
  if (node.is_list()) {
    std::vector<Value> items;
    for (const document::Node& item : node.items()) items.push_back(FromNode(item));
    return Value::List(std::move(items));
  }
  if (node.is_map()) {
    Value::Members members;
    for (const auto& [key, member] : node.members()) members[key] = FromNode(member);
    return Value::Map(std::move(members));
  }
  if (node.type() == document::Node::Type::kBool) return node.AsBool();
  if (node.is_string()) return node.text();
  return node.is_null() ? Value() : Value::Number(node.text());
}

bool IsEmptyOrFalse(const Value& value) {
  return value == Value(false) ||
         (value.text().empty() && value.items().empty() && value.members().empty());
}

}  // namespace

Field::Field(bool* field)
    : Field(Converted(field, [](const Value& value) { return value.AsBool(); }, std::identity())) {}

Field::Field(std::string* field)
    : Field(Converted(field, std::mem_fn(&Value::AsString), std::identity())) {}

Field::Field(Secret* field)
    : Field(Converted(
          field,
          [](const Value& value) {
            return Secret(value.is_unknown() ? "unknown" : value.AsString());
          },
          std::mem_fn(&Secret::Reveal))) {}

Field::Field(Duration* field)
    : set([field](const Value& value) -> Status {
        *field = TRY(ParseDuration(value.AsString()));
        return {};
      }),
      get([field] { return Value(FormatDuration(*field)); }) {}

Field::Field(std::optional<int64_t>* field)
    : Field(Converted(
          field,
          [](const Value& value) {
            return value.has_value() ? std::optional(value.AsInt()) : std::nullopt;
          },
          [](std::optional<int64_t> number) { return number ? Value(*number) : Value(); })) {}

Field::Field(std::vector<std::string>* field)
    : Field(Converted(field, std::mem_fn(&Value::AsStrings), Value::StringList)) {}

Field::Field(std::set<std::string>* field)
    : Field(Converted(
          field,
          [](const Value& value) {
            const std::vector<std::string> items = value.AsStrings();
            return std::set(items.begin(), items.end());
          },
          [](const auto& items) { return Value::StringSet({items.begin(), items.end()}); })) {}

Field::Field(std::map<std::string, std::string>* field)
    : Field(Converted(
          field,
          [](const Value& value) {
            const Value::StringMembers members = value.AsStringMap();
            return std::map(members.begin(), members.end());
          },
          [](const auto& map) { return Value::StringMap({map.begin(), map.end()}); })) {}

Field::Field(Value::StringMembers* field)
    : Field(Converted(field, std::mem_fn(&Value::AsStringMap), Value::StringMap)) {}

Field::Field(std::map<std::string, bool>* field)
    : Field(Converted(
          field,
          [](const Value& value) {
            std::map<std::string, bool> flags;
            for (const auto& [name, flag] : value.members()) {
              if (flag.has_value()) flags[name] = flag.AsBool();
            }
            return flags;
          },
          [](const auto& flags) { return Value::Map({flags.begin(), flags.end()}); })) {}

Field::Field(document::Node* field) : Field(Converted(field, tf::ToNode, FromNode)) {}

Field BothFields(const Field& first, const Field& second) {
  return Field(
      [=](const Value& value) -> Status {
        TRY(first.set(value));
        return second.set(value);
      },
      first.get);
}

Field NegatedField(bool* field) {
  return Converted(field, [](const Value& value) { return !value.AsBool(); }, std::logical_not());
}

AttributeTable Concatenate(AttributeTable first, const AttributeTable& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

tf::Attributes SchemaAttributes(const AttributeTable& table) {
  tf::Attributes attributes;
  for (const AttributeEntry& entry : table) attributes.push_back(entry.attribute);
  return attributes;
}

Status SetFields(const AttributeTable& table, const Value& object) {
  for (const AttributeEntry& entry : table) {
    if (entry.field.set) TRY(entry.field.set(object[entry.attribute.name]));
  }
  return {};
}

Value ImportedAttributes(const AttributeTable& table) {
  Value::Members members;
  for (const AttributeEntry& entry : table) {
    if (entry.on_import == OnImport::kLeaveUnset) continue;
    Value value = entry.field.get();
    if (entry.on_import == OnImport::kStoreUnlessEmpty && IsEmptyOrFalse(value)) continue;
    members[entry.attribute.name] = std::move(value);
  }
  return Value::Map(std::move(members));
}

bool DifferOnlyInSaveOnlyAttributes(const AttributeTable& table, const Value& a, Value b) {
  for (const AttributeEntry& entry : table) {
    const std::string& name = entry.attribute.name;
    if (entry.on_change == OnChange::kSaveOnly) b.Put(name, a[name]);
  }
  return a == b;
}

AttributeEntry ObjectEntry(std::string name, std::string description, AttributeTable nested) {
  tf::Attribute attribute =
      tf::Object(std::move(name), std::move(description), SchemaAttributes(nested));
  return {std::move(attribute), Field([nested = std::move(nested)](const Value& object) {
            return SetFields(nested, object);
          })};
}

}  // namespace flux::provider
