// The field specs of every built-in transformer: the defaults, and what `configurations` adds.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/kustomize/field_spec.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {

// The fields that name objects of one kind, and so must follow when those are renamed.
struct NameReference {
  Gvk target;
  FieldSpecs referrers;
};

struct FieldConfig {
  // By the key that a configuration file uses, such as "commonLabels".
  std::map<std::string, FieldSpecs, std::less<>> specs;
  std::vector<NameReference> name_references;

  FieldSpecs For(std::string_view key) const;
  // Adds what `other` has, and puts everything in the legacy order of kinds.
  Status Merge(const FieldConfig& other);
  void Sort();
};

// Most kustomizations have the defaults, and share them. Null has nothing.
using SharedFieldConfig = std::shared_ptr<const FieldConfig>;

const SharedFieldConfig& DefaultFieldConfig();
Result<FieldConfig> ReadFieldConfig(const Source& source);
Status MergeInto(SharedFieldConfig& config, const SharedFieldConfig& other);

}  // namespace flux::kustomize
