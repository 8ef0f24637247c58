// Explains a wait that failed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/readiness/graph.h"

namespace flux::readiness {

// The vertices that block the wait and wait for no other, failures first. Not empty if any blocks.
std::vector<size_t> BlockingLeaves(const Graph& graph);

// The path from a target to each of the first few `leaves`, with each leaf's pods, events and last
// attempts, and which side cannot reach a source. What cannot be read in time is left out.
std::string Diagnose(const Context& context, kube::Client& client, const Graph& graph,
                     std::span<const size_t> leaves, bool reachable_from_here);

}  // namespace flux::readiness
