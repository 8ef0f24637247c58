#pragma once

#include <span>

#include "internal/bootstrap/environment.h"

namespace flux::bootstrap {

// A staged apply as kFieldManager. A field stays for as long as any manager claims it, so a change
// that swaps one for its alternative, such as a variable's valueFrom for a value, is invalid while
// kustomize-controller claims the old one. This then takes over that claim, and applies again.
Status ApplyTakingOver(const Task& task, std::span<const Node> objects);

}  // namespace flux::bootstrap
