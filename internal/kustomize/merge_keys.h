#pragma once

#include "internal/kustomize/value.h"

namespace flux::kustomize {

// Which lists of a built-in kind merge, as a tree that mirrors the object. Such a list appears as
// [keys, tree of an element], where the keys are a list that is empty if the elements are scalars.
// Null unless `object` has the apiVersion and kind of a type that kustomize knows.
const Node& MergeKeysOf(const Node& object);

}  // namespace flux::kustomize
