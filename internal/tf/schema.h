// Attributes, each declared once. The schema that Terraform sees, defaults, validation, state
// upgrade and the reference docs all follow from the declaration:
//   tf::String("log_level", "How much to log.").Default("info").Validate(tf::OneOf({...}))
#pragma once

#include <string>
#include <vector>

#include "internal/tf/diagnostics.h"
#include "internal/tf/type.h"
#include "internal/tf/validators.h"
#include "internal/tf/value.h"

namespace flux::tf {

// Optional, unless declared otherwise.
struct Attribute {
  Attribute Required() &&;
  // Set by the provider alone.
  Attribute Computed() &&;
  // Set by the provider where the configuration leaves it null.
  Attribute OptionalComputed() &&;
  // What an unset attribute is planned and stored as.
  Attribute Default(Value value) &&;
  // What an unset attribute means, while plan and state keep it null: see Schema::Effective().
  // On an object, Fallback(Value::Map()) makes its attributes' own apply when it is unset.
  Attribute Fallback(Value value) &&;
  // Also covers everything nested in it.
  Attribute Sensitive() &&;
  // Present in the configuration only; null in plan and state. Implies Sensitive(). Not for
  // objects.
  Attribute WriteOnly() &&;
  Attribute RequiresReplace() &&;
  // Makes a top-level attribute part of its resource's identity, by which it can be imported. It
  // must be computed once or force replacement, since an identity never changes.
  Attribute Identifies() &&;
  Attribute Validate(Validator validator) &&;
  // Each names an attribute of the same object.
  Attribute ConflictsWith(std::string sibling) &&;
  Attribute Needs(std::string sibling) &&;

  // The description, followed by the rules and the default. Markdown.
  std::string Documentation() const;

  std::string name;
  std::string description;
  Type type;
  // The attributes of an object, or of each object in a list or map.
  std::vector<Attribute> nested;
  bool required = false;
  bool optional = true;
  bool computed = false;
  bool sensitive = false;
  bool write_only = false;
  bool requires_replace = false;
  bool identifies = false;
  // A Default() if the attribute is computed, and otherwise a Fallback().
  Value default_value;
  std::vector<Validator> validators;
  std::vector<std::string> conflicts_with;
  std::vector<std::string> needs;
};

using Attributes = std::vector<Attribute>;

// Descriptions are whole sentences of Markdown.
Attribute Typed(std::string name, Type type, std::string description);
Attribute String(std::string name, std::string description);
Attribute Bool(std::string name, std::string description);
Attribute Number(std::string name, std::string description);
Attribute Dynamic(std::string name, std::string description);
Attribute StringList(std::string name, std::string description);
Attribute StringSet(std::string name, std::string description);
Attribute StringMap(std::string name, std::string description);
Attribute Object(std::string name, std::string description, Attributes nested);
Attribute ObjectList(std::string name, std::string description, Attributes nested);
Attribute ObjectMap(std::string name, std::string description, Attributes nested);

Type ObjectType(const Attributes& attributes);

// The attributes of a provider, resource, data source or action.
class Schema {
 public:
  Schema(std::string description, Attributes attributes);

  const std::string& description() const { return description_; }
  const Attributes& attributes() const { return attributes_; }
  const Type& type() const { return type_; }

  // Checks each attribute's declared rules, as far as its value is known.
  void Validate(const Value& config, Diagnostics& diagnostics) const;
  // For a Terraform that would store write-only values, having never heard of them.
  void RefuseWriteOnly(const Value& config, Diagnostics& diagnostics) const;

  // `value` as it is stored: every attribute present, each Default() in place of null, and
  // write-only attributes null.
  Value Stored(const Value& value) const;
  // `value` as it is meant: each Default() and each Fallback() in place of null.
  Value Effective(const Value& value) const;
  // Stored(config), with each other computed attribute that is unset taken from `prior`, or
  // unknown if the object that holds it is new.
  Value Planned(const Value& config, const Value& prior) const;

  // The attributes marked RequiresReplace() in which the two differ.
  std::vector<Path> Replacements(const Value& prior, const Value& planned) const;

  // The attributes that Identifies() marks. It has none if the resource has no identity.
  Schema Identity() const;

 private:
  std::string description_;
  Attributes attributes_;
  Type type_;
};

}  // namespace flux::tf
