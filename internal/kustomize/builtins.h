// What each kind of step does. Errors leave out the step's label.
#pragma once

#include "internal/base/result.h"
#include "internal/kustomize/directory.h"
#include "internal/kustomize/resource.h"
#include "internal/kustomize/step.h"
#include "internal/kustomize/workspace.h"

namespace flux::kustomize {

using Builtin = Status(const Step& step, const Directory& directory, Workspace& workspace);

// generators.cc
Builtin Generate;
// Adds a digest of its content to the name of each generated object that should have one.
Status AddHashSuffixes(Resources& resources);

// patches.cc
Builtin ApplyPatch;
Builtin ApplyJsonPatch;
Builtin ApplyStrategicMergePatches;

// transformers.cc
Builtin AddEntries;  // labels or annotations
Builtin AddAffixes;
Builtin SetNamespace;
Builtin SetReplicas;

// images.cc
Builtin SetImages;

// replacements.cc
Builtin ApplyReplacements;

}  // namespace flux::kustomize
