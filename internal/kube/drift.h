#pragma once

#include <string>
#include <vector>

#include "internal/kube/object.h"

namespace flux::kube {

// The fields that `desired` sets and `live` does not match, as paths such as
// "spec.template.spec.containers[manager].image". Never a value, so it is safe for Secrets.
//
// None of this is drift: status, and metadata other than labels and annotations; fields, map keys
// and list entries that the server or another manager added; a zero or empty value that the server
// does not store; another spelling of one quantity (1000m, 1) or duration (60s, 1m0s).
std::vector<std::string> FindDrift(const Node& desired, const Node& live);

}  // namespace flux::kube
