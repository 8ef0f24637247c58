// Tells whether a change touches the files of a Kustomization that cannot be built here.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/document/node.h"
#include "internal/forecast/artifact.h"

namespace flux::forecast {

// Returns a digest of every file that building `kustomization` could read, without building it: the
// files in its path, and the files that a kustomization file there refers to, to any depth. File
// names are relative, so a complete copy at another path has the same digest. The directory
// `skipped` is left out. Fails only if the files cannot be read or the context ends.
Result<std::string> DigestInputFiles(const Context& context, const Artifact& artifact,
                                     const document::Node& kustomization, std::string_view skipped);

}  // namespace flux::forecast
