// Pieces of messages.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "internal/kube/object.h"

namespace flux::readiness {

// "1 worker", "4 workers".
std::string Count(size_t count, std::string_view noun);

// "apps/a, apps/b and 10 more", naming at most a dozen.
std::string ListNames(std::span<const kube::ObjectRef> refs);

// One on each line, indented, which keeps Terraform from wrapping them; at most a dozen.
std::string ListLines(std::span<const std::string> lines);

// Text from the cluster, on one line and of bounded length.
std::string OneLine(std::string_view text);

}  // namespace flux::readiness
