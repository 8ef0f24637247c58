#pragma once

#include <memory>

#include "internal/delivery/delivery.h"

namespace flux::delivery {

// git_mode = "push": the provider pushes each change to the branch as one commit, never by force.
std::shared_ptr<const Delivery> NewPushDelivery();

}  // namespace flux::delivery
