// The dotted paths of replacements and vars, such as "spec.containers.[name=app].args.0".
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

using FieldPath = std::span<const std::string>;

// A key that holds dots is written in brackets, or with a backslash before each dot.
Result<std::vector<std::string>> SplitFieldPath(std::string_view text);

// The one value at `path`, or null. "[key=value]" is the first item with exactly that value, and
// "-" the last item.
Result<const Node*> LookUp(const Node& root, FieldPath path);

// Calls `visit` on every value at `path`. "[key=value]" is each item whose value matches that
// regular expression, and "*" is every item. With `seed`, what is missing is added, ending in a
// copy of it. Where the path goes on past a scalar, `visit` gets the scalar and the rest of the
// path.
using MatchVisitor = std::function<Status(Node& value, FieldPath rest)>;
Status VisitMatches(Node& root, FieldPath path, const Node* seed, const MatchVisitor& visit);

}  // namespace flux::kustomize
