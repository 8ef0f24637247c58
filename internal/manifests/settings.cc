#include "internal/manifests/settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "internal/base/strings.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"

namespace flux::manifests {
namespace {

using document::Node;

constexpr std::array<std::string_view, 3> kSharded = {"source-controller", "kustomize-controller",
                                                      "helm-controller"};
// "kustomize-controller-<shard>" is a label's value, which has at most 63 characters.
constexpr size_t kMaxShardName = 42;

bool IsSharded(std::string_view component) {
  return std::ranges::find(kSharded, component) != kSharded.end();
}

bool IsShardName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxShardName && !name.starts_with('-') &&
         !name.ends_with('-') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == name.npos;
}

Status ValidateController(const std::string& name, const ControllerSettings& settings,
                          bool is_shard) {
  if (settings.concurrent && *settings.concurrent < 1) {
    return Fail(ErrorCode::kInvalid, "controllers[{}].concurrent must be at least 1", Quote(name));
  }
  for (const auto& [gate, enabled] : settings.feature_gates) {
    if (gate.empty() || gate.find_first_of(",= ") != gate.npos) {
      return Fail(ErrorCode::kInvalid,
                  "controllers[{}].feature_gates: {} is not a gate's name, which must not be empty "
                  "or contain a comma, an equals sign or a space",
                  Quote(name), Quote(gate));
    }
  }
  if (name == kAllControllers && settings.image.contains("sha256:")) {
    return Fail(ErrorCode::kInvalid,
                "controllers[{}].image cannot have a digest, since each controller has an image of "
                "its own. Set it on each controller",
                Quote(name));
  }
  if (settings.pod_labels.contains("app")) {
    return Fail(ErrorCode::kInvalid,
                "controllers[{}].pod_labels cannot set \"app\", since the Deployment selects its "
                "pods by that label",
                Quote(name));
  }
  if (is_shard && !settings.service_account_annotations.empty()) {
    return Fail(ErrorCode::kInvalid,
                "controllers[{}] cannot have service_account_annotations, since a shard uses its "
                "controller's service account. Set them on the controller",
                Quote(name));
  }
  return {};
}

void LockDown(Node& deployment, std::string_view component) {
  if (component == "source-controller") return;
  AppendArgument(deployment, "--no-cross-namespace-refs=true");
  if (component == "kustomize-controller") AppendArgument(deployment, "--no-remote-bases=true");
  if (component == "kustomize-controller" || component == "helm-controller") {
    AppendArgument(deployment, "--default-service-account=default");
  }
}

// A copy of a controller's Deployment, or of source-controller's Service, for one shard.
Node ShardOf(Node object, std::string_view shard) {
  const std::string original = NameOf(object);
  const std::string name = fmt::format("{}-{}", original, shard);
  const auto mark = [](Node& metadata) {
    metadata.Ensure({"annotations", "sharding.fluxcd.io/role"}) = "shard";
  };
  object.Ensure({"metadata", "name"}) = name;
  mark(object.Ensure("metadata"));
  if (KindOf(object) == "Service") {
    object.Ensure({"spec", "selector", "app"}) = name;
    return object;
  }
  mark(object.Ensure({"spec", "template", "metadata"}));
  object.Ensure({"spec", "selector", "matchLabels", "app"}) = name;
  object.Ensure({"spec", "template", "metadata", "labels", "app"}) = name;
  if (std::optional<std::string_view> address = FlagValue(object, "--storage-adv-addr")) {
    ConsumePrefix(*address, original);
    ReplaceFlag(object, "--storage-adv-addr", name + std::string(*address));
  }
  AppendArgument(object, fmt::format("--watch-label-selector={}={}", kShardKey, shard));
  return object;
}

void AddShards(const StringSet& shards, std::vector<Node>& objects) {
  if (shards.empty()) return;
  std::vector<Node> added;
  for (Node& object : objects) {
    const bool is_controller = !ControllerOf(object).empty();
    if (!IsSharded(NameOf(object)) || (!is_controller && KindOf(object) != "Service")) continue;
    for (const std::string& shard : shards) added.push_back(ShardOf(object, shard));
    if (is_controller) AppendArgument(object, fmt::format("--watch-label-selector=!{}", kShardKey));
  }
  std::ranges::move(added, std::back_inserter(objects));
}

// The entries for all controllers, for the component and for the Deployment, each over the last.
ControllerSettings SettingsFor(const ComponentsOptions& options, std::string_view component,
                               std::string_view name) {
  ControllerSettings merged;
  const auto overlay = [](auto& below, const auto& above) {
    for (const auto& [key, value] : above) below[key] = value;
  };
  for (const std::string_view key : {kAllControllers, component, name == component ? "" : name}) {
    const auto found = options.controllers.find(std::string(key));
    if (found == options.controllers.end()) continue;
    const ControllerSettings& entry = found->second;
    if (entry.concurrent) merged.concurrent = entry.concurrent;
    merged.args.insert(merged.args.end(), entry.args.begin(), entry.args.end());
    merged.tolerations.insert(merged.tolerations.end(), entry.tolerations.begin(),
                              entry.tolerations.end());
    if (!entry.affinity.is_null()) merged.affinity = entry.affinity;
    if (!entry.image.empty()) merged.image = entry.image;
    overlay(merged.pod_labels, entry.pod_labels);
    overlay(merged.pod_annotations, entry.pod_annotations);
    overlay(merged.feature_gates, entry.feature_gates);
    overlay(merged.env, entry.env);
    overlay(merged.requests, entry.requests);
    overlay(merged.limits, entry.limits);
    overlay(merged.node_selector, entry.node_selector);
    overlay(merged.service_account_annotations, entry.service_account_annotations);
  }
  return merged;
}

void PutAll(Node& object, std::initializer_list<std::string_view> path, const StringMap& values) {
  for (const auto& [key, value] : values) object.Ensure(path).Ensure(key) = value;
}

// A digest alone keeps the release's tag, which tells people and the provider what version runs.
void SetImageVersion(Node& image, const std::string& version) {
  const std::string name = image.text().substr(0, image.text().find('@'));
  if (version.starts_with("sha256:")) {
    image = name + "@" + version;
  } else {
    image = name.substr(0, name.find(':', name.rfind('/') + 1)) + ":" + version;
  }
}

void Tune(Node& deployment, const ControllerSettings& settings) {
  if (settings.concurrent) {
    AppendArgument(deployment, fmt::format("--concurrent={}", *settings.concurrent));
  }
  // The flag accumulates, so these add to any gates that are already there.
  std::vector<std::string> gates;
  for (const auto& [gate, enabled] : settings.feature_gates) {
    gates.push_back(fmt::format("{}={}", gate, enabled));
  }
  if (!gates.empty()) AppendArgument(deployment, "--feature-gates=" + Join(gates, ","));
  for (const std::string& argument : settings.args) AppendArgument(deployment, argument);

  for (const auto& [name, value] : settings.env) {
    PutNamed(Manager(deployment).Ensure("env"), Node::Map({{"name", name}, {"value", value}}));
  }
  PutAll(Manager(deployment), {"resources", "requests"}, settings.requests);
  PutAll(Manager(deployment), {"resources", "limits"}, settings.limits);
  PutAll(PodSpec(deployment), {"nodeSelector"}, settings.node_selector);
  PutAll(deployment, {"spec", "template", "metadata", "labels"}, settings.pod_labels);
  PutAll(deployment, {"spec", "template", "metadata", "annotations"}, settings.pod_annotations);
  for (const Node& toleration : settings.tolerations) {
    Node& tolerations = PodSpec(deployment).Ensure("tolerations");
    if (std::ranges::count(tolerations.items(), toleration) == 0) tolerations.Append(toleration);
  }
  if (!settings.affinity.is_null()) PodSpec(deployment).Ensure("affinity") = settings.affinity;
  if (!settings.image.empty()) SetImageVersion(Manager(deployment).Ensure("image"), settings.image);
}

}  // namespace

Status ValidateSettings(const ComponentsOptions& options, const StringSet& components) {
  StringSet names = components;
  for (const std::string& shard : options.shards) {
    if (!IsShardName(shard)) {
      return Fail(ErrorCode::kInvalid,
                  "the shard name {} must be at most {} lower-case letters, digits and hyphens, "
                  "with no hyphen at either end",
                  Quote(shard), kMaxShardName);
    }
    for (const std::string& component : components) {
      if (IsSharded(component)) names.insert(fmt::format("{}-{}", component, shard));
    }
  }
  for (const auto& [name, settings] : options.controllers) {
    if (name != kAllControllers && !names.contains(name)) {
      return Fail(ErrorCode::kInvalid,
                  "controllers has settings for {}, which is not being installed. The choices are "
                  "{}, {}",
                  Quote(name), kAllControllers, Join(names, ", "));
    }
    TRY(ValidateController(name, settings, names.contains(name) && !components.contains(name)));
  }
  return {};
}

void ApplySettings(const ComponentsOptions& options, std::vector<Node>& objects) {
  StringSet accounts;
  for (Node& object : objects) {
    const std::string_view component = ControllerOf(object);
    if (component.empty()) continue;
    accounts.emplace(component);
    if (options.multitenant) LockDown(object, component);
  }
  AddShards(options.shards, objects);
  for (Node& object : objects) {
    const std::string name = NameOf(object);
    if (const std::string_view component = ControllerOf(object); !component.empty()) {
      Tune(object, SettingsFor(options, component, name));
    } else if (KindOf(object) == "ServiceAccount" && accounts.contains(name)) {
      PutAll(object, {"metadata", "annotations"},
             SettingsFor(options, name, name).service_account_annotations);
    }
  }
}

}  // namespace flux::manifests
