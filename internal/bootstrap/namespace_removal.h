// Whether a destroy may delete Flux's namespace, and what would go with it.
#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// Warns if it stays although the user did not say so.
Result<bool> NamespaceMayGo(const Task& task, const Record& record);

// For a destroy plan: warns of what will become of the namespace, and of what others keep in it.
Status PreviewUninstall(const Task& task, const Record& record);

}  // namespace flux::bootstrap
