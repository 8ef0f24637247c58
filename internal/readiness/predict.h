// Finds, in manifests, the waits that will stall once Flux applies them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"

namespace flux::readiness {

// The objects that `kustomization` applies; only the Kustomizations among them matter. The message
// of an error says why that part cannot be read.
using BuildCallback =
    std::function<Result<std::vector<document::Node>>(const document::Node& kustomization)>;

// Walks the Kustomizations from `root` down, and warns of waiting parents that can fill a
// controller's workers, of dependency cycles, of a child that depends on an ancestor that waits for
// it, and of the parts that were not read. `controllers` are the rendered Deployments.
//
// `build` is called once for each Kustomization. Fails only if `build` reports the end of a
// Context.
Result<Warnings> Predict(const document::Node& root, std::span<const document::Node> controllers,
                         const BuildCallback& build);

}  // namespace flux::readiness
