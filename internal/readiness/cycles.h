#pragma once

#include <cstddef>
#include <vector>

namespace flux::readiness {

// For each vertex, those that it leads to.
using Successors = std::vector<std::vector<size_t>>;

// A few separate cycles, each as its vertices in order; at least one if there is any. Takes linear
// time, and no stack.
std::vector<std::vector<size_t>> FindCycles(const Successors& successors);

}  // namespace flux::readiness
