// The names and places of the three files that a bootstrap keeps in Git.
#pragma once

#include <string>

#include "internal/base/result.h"

namespace flux::manifests {

inline constexpr std::string_view kComponentsFile = "gotk-components.yaml";
inline constexpr std::string_view kSyncFile = "gotk-sync.yaml";
inline constexpr std::string_view kKustomizationFile = "kustomization.yaml";

inline constexpr std::string_view kDefaultKustomization =
    "apiVersion: kustomize.config.k8s.io/v1beta1\n"
    "kind: Kustomization\n"
    "resources:\n"
    "- gotk-components.yaml\n"
    "- gotk-sync.yaml\n";

// Clean paths within the repository.
struct FilePaths {
  std::string root;       // what the root Kustomization builds
  std::string directory;  // holds the three files
  std::string components;
  std::string sync;
  std::string kustomization;
};

// kInvalid if `path` leaves the repository.
Result<FilePaths> PathsFor(std::string_view path, std::string_view namespace_name);

}  // namespace flux::manifests
