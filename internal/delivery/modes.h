// The values of `git_mode`. This is the only place that knows which delivery each one means.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "internal/delivery/delivery.h"

namespace flux::delivery {

class Delivery;

inline constexpr const char* kDefaultMode = "push";

std::vector<std::string> ModeNames();

// Gives the default mode's delivery for any name that is not among ModeNames().
std::shared_ptr<const Delivery> DeliveryFor(std::string_view mode);

// For a resource that keeps no files in Git. Its commits are empty, so it writes nothing.
std::shared_ptr<const Delivery> NoDelivery();

}  // namespace flux::delivery
