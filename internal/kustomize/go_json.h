#pragma once

#include <string>

#include "internal/kustomize/value.h"

namespace flux::kustomize {

// Go's encoding/json: keys are sorted, and <, > and & escaped. `indented` uses two spaces.
std::string ToGoJson(const Node& node, bool indented = false);

}  // namespace flux::kustomize
