#pragma once

#include <cstddef>
#include <span>

#include "internal/readiness/cycles.h"

namespace flux::readiness {

// Something that lasts from one event to another.
struct Interval {
  size_t begin = 0;
  size_t end = 0;
};

// The most of `intervals` that can be open at once, where each event can happen only after those
// that `needs` gives for it. For hundreds of intervals it is their number, which is never too low.
size_t MostAtOnce(const Successors& needs, std::span<const Interval> intervals);

}  // namespace flux::readiness
