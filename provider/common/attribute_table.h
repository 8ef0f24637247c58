// An attribute table declares each attribute once. An entry has the attribute's schema, the field
// of a struct that it sets, what import stores for it, and what changing it takes:
//
//   AttributeTable LogAttributes(LogOptions& log) {
//     return {{tf::String("level", "How much to log."), &log.level, OnImport::kStoreUnlessEmpty}};
//   }
//
// A table points into the struct that it was made for, and must not outlive it. The functions at
// the end of this file take the function that makes a table, and so leave no table behind.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal/base/clock.h"
#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/document/node.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// Converts between an attribute's value and one field. A null value makes the field empty or false.
struct Field {
  using Setter = std::function<Status(const tf::Value&)>;
  using Getter = std::function<tf::Value()>;

  // No field: the attribute is computed, or is only read by its name.
  Field() = default;
  // A conversion of its own. Only an attribute that is imported needs `getter`.
  explicit Field(Setter setter, Getter getter = nullptr)
      : set(std::move(setter)), get(std::move(getter)) {}

  Field(bool* field);
  Field(std::string* field);
  // An unknown value becomes a placeholder, so that a plan treats the credential as present.
  Field(Secret* field);
  // A value that is not a duration, including null, is an error.
  Field(Duration* field);
  Field(std::optional<int64_t>* field);
  Field(std::vector<std::string>* field);
  Field(std::set<std::string>* field);
  Field(std::map<std::string, std::string>* field);
  Field(tf::Value::StringMembers* field);
  Field(std::map<std::string, bool>* field);
  Field(document::Node* field);

  Setter set;
  Getter get;
};

// Sets both fields. Import reads the first.
Field BothFields(const Field& first, const Field& second);
// For an attribute that is true when its field is false.
Field NegatedField(bool* field);

enum class OnImport : uint8_t {
  kLeaveUnset,
  kStore,
  // Leaves it unset if the field is empty or false, so that a configuration that omits the
  // attribute has no diff.
  kStoreUnlessEmpty,
};

enum class OnChange : uint8_t {
  kApply,
  // The attribute matters only to later operations, as `timeouts` does, so an update that changes
  // nothing else just saves it in state.
  kSaveOnly,
};

struct AttributeEntry {
  tf::Attribute attribute;
  Field field;
  OnImport on_import = OnImport::kLeaveUnset;
  OnChange on_change = OnChange::kApply;
};

using AttributeTable = std::vector<AttributeEntry>;

AttributeTable Concatenate(AttributeTable first, const AttributeTable& second);

tf::Attributes SchemaAttributes(const AttributeTable& table);
// Sets the table's fields from the attributes of `object`.
Status SetFields(const AttributeTable& table, const tf::Value& object);
// The object that import stores for the present values of the table's fields.
tf::Value ImportedAttributes(const AttributeTable& table);
// Whether the two objects are equal in all but the table's kSaveOnly attributes.
bool DifferOnlyInSaveOnlyAttributes(const AttributeTable& table, const tf::Value& a, tf::Value b);

// An object attribute whose own attributes are `nested`.
AttributeEntry ObjectEntry(std::string name, std::string description, AttributeTable nested);

template <typename Struct>
tf::Attributes SchemaAttributes(AttributeTable (*make_table)(Struct&)) {
  Struct unused;
  return SchemaAttributes(make_table(unused));
}

template <typename Struct>
Result<Struct> ToStruct(AttributeTable (*make_table)(Struct&), const tf::Value& object) {
  Struct result;
  TRY(SetFields(make_table(result), object));
  return result;
}

// An object attribute whose field stays empty unless the object is set.
template <typename Struct>
AttributeEntry OptionalObjectEntry(std::string name, std::string description,
                                   AttributeTable (*make_table)(Struct&),
                                   std::optional<Struct>* field) {
  return {tf::Object(std::move(name), std::move(description), SchemaAttributes(make_table)),
          Field([=](const tf::Value& object) {
            return object.has_value() ? SetFields(make_table(field->emplace()), object) : Status();
          })};
}

}  // namespace flux::provider
