// Values as JSON.
#pragma once

#include <string_view>

#include "internal/base/result.h"
#include "internal/document/node.h"
#include "internal/tf/value.h"

namespace flux::tf {

// Reads the JSON in which Terraform stores state. It may have been written for another version of
// the schema, so an attribute that is missing is null, and one that `type` lacks is ignored.
Result<Value> DecodeJson(std::string_view json, const Type& type);

// The document that jsonencode() would make of the value. Anything unknown becomes null.
document::Node ToNode(const Value& value);

}  // namespace flux::tf
