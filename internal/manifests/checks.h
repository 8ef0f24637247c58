// Mistakes that can be found in the built objects, before anything is written.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/document/node.h"
#include "internal/release/version.h"

namespace flux::manifests {

struct Finding {
  enum class Severity { kWarning, kError };

  Severity severity = Severity::kError;
  std::string summary;  // a headline
  std::string detail;   // the object, the cause and what to do
};

// Checks what kustomize built from the three files, the override included:
// - the root source and Kustomization, against the CRD schemas in the same build;
// - that the GitRepository's ref is unambiguous, and that a sparse checkout covers the path;
// - the names of the variables that the root Kustomization sets;
// - the controllers' feature gates, against `version`;
// - that NO_PROXY keeps in-cluster traffic away from a proxy.
// It does not report that a sync object is missing.
std::vector<Finding> CheckBuild(std::span<const document::Node> objects,
                                std::string_view namespace_name, const release::Version& version);

}  // namespace flux::manifests
