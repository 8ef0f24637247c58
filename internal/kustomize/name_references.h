#pragma once

#include <vector>

#include "internal/base/context.h"
#include "internal/base/result.h"
#include "internal/kustomize/field_config.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

// Makes each field that names an object by an earlier name use its current one.
Status UpdateNameReferences(const Context& context, Resources& resources,
                            const std::vector<NameReference>& references);

}  // namespace flux::kustomize
