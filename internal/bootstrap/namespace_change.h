#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// For the plan of a new namespace, which is a destroy and then a create. Refuses it if the
// repository depends on the old one, since by the time of the create there is no way back.
Status CheckNamespaceChange(const Task& task, const Spec& spec, const Record& previous);

}  // namespace flux::bootstrap
