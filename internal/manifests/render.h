// The three files that a bootstrap keeps in Git.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/manifests/options.h"
#include "internal/release/source.h"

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

// Runs kustomize on a directory, with whatever access to remote resources the caller allows.
using OverlayBuilder = std::function<Result<std::vector<document::Node>>(
    const FileView& files, std::string_view directory)>;

// gotk-components.yaml, byte for byte as `flux install --export` prints it while `controllers`,
// `multitenant` and `shards` are unset. kInvalid for options that the release cannot meet.
//
// A release that is an overlay needs `build_overlay`. The overlay chooses the namespace and the
// components, and of the other options those that differ from their defaults are applied on top.
Result<std::string> RenderComponents(const release::Release& release,
                                     const ComponentsOptions& options,
                                     const OverlayBuilder& build_overlay = {});

// gotk-sync.yaml: the root GitRepository, then the root Kustomization.
Result<std::string> RenderSync(const SyncOptions& options);

}  // namespace flux::manifests
