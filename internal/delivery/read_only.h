#pragma once

#include <memory>

#include "internal/delivery/delivery.h"

namespace flux::delivery {

// git_mode = "read_only": someone else commits and removes Flux's files, and the provider only
// checks that the branch has them.
std::shared_ptr<const Delivery> NewReadOnlyDelivery();

}  // namespace flux::delivery
