// One kustomization's part in a build.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/kustomize/directory.h"
#include "internal/kustomize/field_config.h"
#include "internal/kustomize/resource.h"
#include "internal/kustomize/vars.h"

namespace flux::kustomize {

// What a kustomization hands to the one that includes it, and what a component works on.
struct Accumulation {
  Resources resources;
  SharedFieldConfig config;
  Vars vars;
};

struct Layer {
  const Directory& directory;
  std::string name;    // of the kustomization file
  std::string file;    // the same, as messages show it
  Node kustomization;  // checked

  static Result<Layer> Load(const Directory& directory);

  // Adds the kustomization's resources, and then runs its generators, components and transformers
  // on all that is there.
  Status ApplyTo(Accumulation& accumulation) const;
};

}  // namespace flux::kustomize
