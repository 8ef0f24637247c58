#pragma once

#include <span>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::bootstrap {

// Refuses a controller's requests and limits where the API server would, but before the commit.
Status CheckQuantities(std::span<const document::Node> objects);

}  // namespace flux::bootstrap
