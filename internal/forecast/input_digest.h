#pragma once

#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/document/node.h"
#include "internal/forecast/artifact.h"

namespace flux::forecast {

// A digest of every file that building `kustomization` could read, found without building it: what
// its path holds, and whatever a kustomization file there names, to any depth. Names are taken
// relative to the path, so a whole copy at another path has the same digest. What is in `skipped`,
// a directory, is left out. Fails only if the files cannot be read.
Result<std::string> DigestInputFiles(const Context& context, const Artifact& artifact,
                                     const document::Node& kustomization, std::string_view skipped);

}  // namespace flux::forecast
