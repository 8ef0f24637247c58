// The order of a build's output.
#pragma once

#include "internal/base/result.h"
#include "internal/kustomize/build.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

// Whether `a` comes before `b` in the legacy order of kinds.
bool KindComesFirst(const Gvk& a, const Gvk& b);

// By a kustomization's `sortOptions`, or by `fallback` if that is null.
Status Sort(Resources& resources, const Node& sort_options, Order fallback);

}  // namespace flux::kustomize
