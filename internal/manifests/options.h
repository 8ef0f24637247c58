// The inputs of the generated files. Equal options and an equal release give equal bytes.
#pragma once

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

// Everything that decides gotk-sync.yaml.
struct SyncOptions {
  std::string namespace_name = "flux-system";  // also the name of both objects
  std::string url;                             // as the cluster uses it, with no password
  std::string branch = "main";
  std::string path;                         // as the user wrote it
  std::string secret_name = "flux-system";  // empty for anonymous access: no secretRef
  Duration interval = std::chrono::minutes(1);
  bool recurse_submodules = false;
  bool github_app = false;  // the Secret holds GitHub App credentials
  bool multitenant = false;
  // Each is null, or a map that is merged into that object's spec as RFC 7386 says, except that a
  // `ref` replaces the whole `ref`.
  document::Node git_repository_spec;
  document::Node kustomization_spec;

  bool operator==(const SyncOptions&) const = default;
};

}  // namespace flux::manifests
