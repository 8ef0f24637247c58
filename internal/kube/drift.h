#pragma once

#include <functional>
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
// Nor is a field that a trusted entry of the live object's managedFields owns. Whoever edits a
// field takes it over, so if its applier still owns it, admission made the difference or the
// applier last applied something else.
std::vector<std::string> FindDrift(const Node& desired, const Node& live,
                                   const std::function<bool(const Node& entry)>& is_trusted = {});

// The fields that one entry of a live object's managedFields owns and `desired` does not set, as
// paths of the same form. The manager's next apply of `desired` would give them up.
std::vector<std::string> FindDroppedFields(const Node& desired, const Node& entry);

// The lists that `desired` sets, that have more entries in `live`, and that a manager which is not
// trusted owns as a whole. An apply replaces such a list, though admission may extend it again.
std::vector<std::string> FindLongerLists(const Node& desired, const Node& live,
                                         const std::function<bool(const Node& entry)>& is_trusted);

// Whether one of two such paths lies within the other, whichever list entries they name.
bool PathsOverlap(std::string_view a, std::string_view b);

}  // namespace flux::kube
