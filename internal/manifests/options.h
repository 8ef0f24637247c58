// The inputs of the generated files. Equal options and an equal release give equal bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/clock.h"
#include "internal/document/node.h"

namespace flux::manifests {

using StringMap = std::map<std::string, std::string>;
using StringSet = std::set<std::string>;

// The key of ComponentsOptions::controllers that stands for every controller.
inline constexpr std::string_view kAllControllers = "all";

// Changes to one controller. What is left empty stays as the release has it.
struct ControllerSettings {
  std::optional<int64_t> concurrent;
  std::map<std::string, bool> feature_gates;
  std::vector<std::string> args;  // appended, so they win over the release's
  StringMap env;
  StringMap requests;  // resource name to quantity
  StringMap limits;
  StringMap node_selector;
  StringMap service_account_annotations;
  StringMap pod_labels;
  StringMap pod_annotations;
  std::vector<document::Node> tolerations;  // appended
  document::Node affinity;
  std::string image;  // "tag", "sha256:..." or "tag@sha256:..."

  bool operator==(const ControllerSettings&) const = default;
};

// Everything but the release that decides gotk-components.yaml.
struct ComponentsOptions {
  std::string namespace_name = "flux-system";
  StringSet components = {"helm-controller", "kustomize-controller", "notification-controller",
                          "source-controller"};
  StringSet components_extra;
  std::string cluster_domain = "cluster.local";
  std::string registry = "ghcr.io/fluxcd";
  std::string image_pull_secret;
  std::string log_level = "info";
  bool network_policy = true;
  bool watch_all_namespaces = true;
  StringSet toleration_keys;

  // By component name, shard Deployment name or kAllControllers. The more specific entry wins.
  std::map<std::string, ControllerSettings> controllers;
  bool multitenant = false;
  StringSet shards;

  bool operator==(const ComponentsOptions&) const = default;
};

// The kinds that the root source can have.
inline constexpr const char* kGitRepository = "GitRepository";
inline constexpr const char* kOciRepository = "OCIRepository";
inline constexpr const char* kBucket = "Bucket";
inline constexpr std::array kRootSourceKinds{kGitRepository, kOciRepository, kBucket};

// Everything that decides gotk-sync.yaml.
struct SyncOptions {
  std::string namespace_name = "flux-system";  // also the name of both objects
  std::string kind = kGitRepository;           // of the source; empty if Flux syncs nothing
  std::string url;                             // as the cluster uses it, with no password
  std::string branch = "main";
  document::Node ref;  // the source's spec.ref. If it is null, `branch` or the tag "latest" applies
  std::string path;    // as the user wrote it
  std::string secret_name = "flux-system";  // empty for anonymous access: no secretRef
  Duration interval = std::chrono::minutes(1);
  bool recurse_submodules = false;
  std::string provider;  // the source's spec.provider, such as "github" for a GitHub App
  bool multitenant = false;
  // Each is null, or a map that is merged into that object's spec as RFC 7386 says, except that a
  // `ref` replaces the whole `ref`.
  document::Node source_spec;
  document::Node kustomization_spec;

  bool operator==(const SyncOptions&) const = default;
};

}  // namespace flux::manifests
