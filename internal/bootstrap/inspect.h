#pragma once

#include <string>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// Recovers the record of the Flux in a namespace, for import. It downloads no release and needs no
// healthy Flux. Settings come from the files in Git, which no patch has touched, and from the live
// objects only where Git lacks a file.
Result<Record> Inspect(const Task& task, const std::string& namespace_name);

}  // namespace flux::bootstrap
