// RFC 6902, with the liberties that kustomize takes: an index may count back from the end, and
// `replace` may add a key to a map.
#pragma once

#include "internal/base/result.h"
#include "internal/kustomize/budget.h"
#include "internal/kustomize/source.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {

// The list of operations in `source`, or null if it has no document.
Result<Node> ReadJsonPatch(const Source& source);

// Applies one operation to a tree of plain values.
Status ApplyOperation(Node& document, const Node& operation, Budget& budget);

}  // namespace flux::kustomize
