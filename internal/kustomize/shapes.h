// The fields and types of kustomize's settings.
#pragma once

#include <string_view>

#include "internal/base/result.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

// Checks `value`, from `file`, against the shape called `name`, such as "Kustomization". Afterwards
// field names have their documented case, null fields are gone, and every value has its type.
// Errors start with "file:line: ".
Status Conform(Node& value, std::string_view name, std::string_view file);

}  // namespace flux::kustomize
