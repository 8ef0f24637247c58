// What kustomize-controller does differently from one version to the next. The version is that of
// the image's tag, or else that of the Flux release in the Deployment's labels. If neither says, it
// is taken for the newest.
#pragma once

#include <string_view>

#include "internal/document/node.h"

namespace flux::manifests {

// Whether a variable with no value and no default fails a build. It does from version 1.9, unless
// the feature gate StrictPostBuildSubstitutions says otherwise.
bool SubstitutesStrictly(const document::Node& deployment);

// Whether an entry of spec.images is merged into the entry of the same name in the path's
// kustomization file. Before version 1.9.4 it replaces that entry.
bool MergesImageEntries(const document::Node& deployment);

// Every version fails a whole build for one variable with another name, even if nothing uses it.
bool IsVariableName(std::string_view name);
inline constexpr std::string_view kVariableNameRule =
    "A variable's name may have only letters, digits and underscores, and may not start with a "
    "digit.";

}  // namespace flux::manifests
