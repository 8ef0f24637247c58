#pragma once

#include <string>
#include <vector>

#include "internal/kube/object.h"

namespace flux::kube {

// The fields that `desired` sets and `live` does not match, as paths such as
// "spec.template.spec.containers[manager].image". Never a value, so it is safe for Secrets.
//
// None of this is drift: status, and metadata other than labels and annotations; fields, map keys
// and list entries that the server or another manager added, except to a command or its arguments;
// a zero or empty value that the server drops or defaults; another spelling of one quantity (1000m,
// 1) or duration (60s, 1m0s).
//
// Nor is a field that one of `trusted_managers` still owns. Whoever edits a field takes it over, so
// such a difference was made during that manager's own apply, as by a mutating webhook, and another
// apply would not undo it. Name a manager only if it last applied this same `desired`.
std::vector<std::string> FindDrift(const Node& desired, const Node& live,
                                   const std::vector<std::string>& trusted_managers = {});

}  // namespace flux::kube
