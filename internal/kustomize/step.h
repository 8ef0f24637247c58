// The built-in generators and transformers. Each field of a kustomization, and each entry of its
// `generators` and `transformers`, becomes one or more steps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/kustomize/directory.h"
#include "internal/kustomize/field_config.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

struct Step {
  std::string kind;  // such as "PatchTransformer"
  Node config;       // in the shape of that kind
  FieldSpecs fields;
  std::string file;            // where the config is written
  std::string label;           // starts its messages: "kustomization.yaml:7: patches[2]"
  std::string origin;          // for `buildMetadata`; empty if none is recorded
  size_t transformations = 1;  // how many `buildMetadata` shows for it
};

// The steps of a checked kustomization's own fields, in the order in which they run. `name` is its
// file's name, and `file` is how messages show that.
std::vector<Step> GeneratorSteps(const Node& kustomization, std::string_view name,
                                 std::string_view file, const Directory& directory);
Result<std::vector<Step>> TransformerSteps(const Node& kustomization, std::string_view name,
                                           std::string_view file, const Directory& directory,
                                           const FieldConfig& config);

// The step that an object of apiVersion "builtin" configures. `role` is "Generator" or
// "Transformer".
Result<Step> ConfiguredStep(Resource config, std::string_view role);

// Paths in the steps are relative to `directory`.
Status RunSteps(const std::vector<Step>& steps, const Directory& directory, Resources& resources);

}  // namespace flux::kustomize
