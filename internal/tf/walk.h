// The one traversal of a value by its attributes, on which the schema's operations are built.
#pragma once

#include <functional>

#include "internal/tf/schema.h"

namespace flux::tf {

// One attribute of one object.
struct Site {
  const Attribute& attribute;
  const Path& path;
  // The object that holds the attribute, and the one at the same place in the other value.
  const Value& object;
  const Value& other_object;
  // The attribute is sensitive, or is inside one that is.
  bool sensitive;

  const Value& value() const { return object[attribute.name]; }
  const Value& other_value() const { return other_object[attribute.name]; }
};

// Rebuilds `value` from what `rule` returns for each attribute, and then does the same inside
// what it returned. Null and unknown objects stay as they are. `other` is followed in step.
Value Rewrite(const Attributes& attributes, const Value& value, const Value& other,
              const std::function<Value(const Site&)>& rule);

// As Rewrite(), only to look.
void Visit(const Attributes& attributes, const Value& value, const Value& other,
           const std::function<void(const Site&)>& visit);

}  // namespace flux::tf
