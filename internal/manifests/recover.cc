#include "internal/manifests/recover.h"

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/render.h"
#include "internal/manifests/sync.h"
#include "internal/release/catalog.h"

namespace flux::manifests {

using document::Node;

namespace {

std::optional<release::Version> AsVersion(std::string_view text) {
  const Result<release::Version> version = release::ParseVersion(Trim(text));
  return version ? std::optional(*version) : std::nullopt;
}

// The options that every controller shows alike.
void ReadCommonOptions(const Node& deployment, ComponentsOptions& options) {
  options.namespace_name = deployment["metadata"]["namespace"].text();
  const std::string& image = Manager(deployment)["image"].text();
  if (const size_t slash = image.rfind('/'); slash != image.npos) {
    options.registry = image.substr(0, slash);
  }
  if (const auto level = FlagValue(deployment, "--log-level")) options.log_level = *level;
  options.watch_all_namespaces = FlagValue(deployment, "--watch-all-namespaces") != "false";
  const std::vector<Node>& secrets = PodSpec(deployment)["imagePullSecrets"].items();
  if (!secrets.empty()) options.image_pull_secret = secrets.front()["name"].text();
  for (const Node& toleration : PodSpec(deployment)["tolerations"].items()) {
    if (toleration == Node::Map({{"key", toleration["key"]}, {"operator", "Exists"}})) {
      options.toleration_keys.insert(toleration["key"].text());
    }
  }
}

// The options that only some controller shows.
void ReadController(const Node& deployment, ComponentsOptions& options) {
  const std::string_view component = ControllerOf(deployment);
  const bool is_extra = component.starts_with("image-") || component == "source-watcher";
  (is_extra ? options.components_extra : options.components).emplace(component);

  if (auto host = Cut(FlagValue(deployment, "--storage-adv-addr").value_or(""), ").svc.")) {
    ConsumeSuffix(host->second, ".");
    options.cluster_domain = host->second;
  }
  std::string_view selector = FlagValue(deployment, "--watch-label-selector").value_or("");
  if (ConsumePrefix(selector, kShardKey) && ConsumePrefix(selector, "=") &&
      NameOf(deployment) == fmt::format("{}-{}", component, selector)) {
    options.shards.emplace(selector);
  }
  if (NameOf(deployment) == "kustomize-controller") {
    options.multitenant = FlagValue(deployment, "--no-cross-namespace-refs") == "true" &&
                          FlagValue(deployment, "--no-remote-bases") == "true" &&
                          FlagValue(deployment, "--default-service-account") == "default";
  }
}

// The merge patch that turns `from` into `to`, or null if they are equal.
Node Difference(const Node& from, const Node& to) {
  Node patch;
  for (const auto& [key, value] : from.members()) {
    if (to.Find(key) == nullptr) patch.Ensure(key);
  }
  for (const auto& [key, value] : to.members()) {
    if (from[key] == value) continue;
    const bool merges = key != "ref" && from[key].is_map() && value.is_map();
    patch.Ensure(key) = merges ? Difference(from[key], value) : value;
  }
  return patch;
}

Node SpecWithoutDefault(const Node& object, std::string_view key, const Node& server_default) {
  Node spec = object["spec"];
  const bool is_live = object["metadata"].Find("uid") != nullptr;
  if (is_live && spec[key] == server_default) spec.Erase(key);
  return spec;
}

Result<const Node*> TheOnly(std::span<const Node> objects, bool (*matches)(const Node&),
                            std::string_view kind) {
  const auto count = std::ranges::count_if(objects, matches);
  if (count != 1)
    return Fail(ErrorCode::kNotFound, "expected one {} among Flux's objects, and found {}", kind,
                count);
  return &*std::ranges::find_if(objects, matches);
}

// All but the source's ref, its provider and its merge patch.
Result<SyncOptions> RecoverCommonSyncOptions(const Node& source, const Node& kustomization) {
  const Node sync = SpecWithoutDefault(kustomization, "force", false);
  SyncOptions options;
  options.namespace_name = source["metadata"]["namespace"].text();
  options.kind = KindOf(source);
  options.url = source["spec"]["url"].text();
  options.secret_name = source["spec"]["secretRef"]["name"].text();
  options.interval = TRY(While("reading the interval of " + Describe(source),
                               ParseDuration(source["spec"]["interval"].text())));
  std::string_view path = sync["path"].text();
  ConsumePrefix(path, "./");
  options.path = path;
  options.multitenant = sync["serviceAccountName"].text() == kRootServiceAccount;
  options.kustomization_spec = Difference(KustomizationSpec(options), sync);
  return options;
}

}  // namespace

Result<RecoveredComponents> RecoverComponents(std::span<const Node> objects) {
  RecoveredComponents recovered;
  ComponentsOptions& options = recovered.options;
  options.components.clear();
  options.network_policy = false;
  const Node* model = nullptr;
  std::vector<std::string> images;
  for (const Node& object : objects) {
    options.network_policy |= KindOf(object) == "NetworkPolicy" && NameOf(object) == "allow-egress";
    if (ControllerOf(object).empty()) continue;
    ReadController(object, options);
    images.push_back(Manager(object)["image"].text());
    if (model == nullptr || NameOf(object) == "source-controller") model = &object;
  }
  if (model == nullptr)
    return Fail(ErrorCode::kNotFound,
                "there is no Flux controller among the objects that were read");
  ReadCommonOptions(*model, options);

  // The Go provider labels embedded manifests with whatever `version` says, so the images decide.
  const auto label = AsVersion((*model)["metadata"]["labels"][kVersionLabel].text());
  const bool label_is_known = label && label->prerelease.empty() &&
                              *label <= release::NewestPatchOf(label->minor) &&
                              *label <= release::NewestKnownVersion();
  if (!label || label_is_known) recovered.version = release::IdentifyRelease(images, label);
  if (!recovered.version) recovered.version = label;
  return recovered;
}

Result<RecoveredComponents> RecoverComponents(std::string_view components_yaml) {
  const std::vector<Node> objects = TRY(document::ParseYaml(components_yaml, kComponentsFile));
  return While(kComponentsFile, RecoverComponents(objects));
}

Result<SyncOptions> RecoverSync(std::span<const Node> objects) {
  const Node& repository = *TRY(TheOnly(objects, IsGitRepository, kGitRepository));
  const Node& kustomization = *TRY(TheOnly(objects, IsKustomization, "Kustomization"));
  const Node source = SpecWithoutDefault(repository, "timeout", "60s");

  SyncOptions options = TRY(RecoverCommonSyncOptions(repository, kustomization));
  if (source["ref"].Find("branch") != nullptr) options.branch = source["ref"]["branch"].text();
  options.recurse_submodules = source["recurseSubmodules"].AsBool();
  if (source["provider"].text() == "github") options.provider = "github";
  options.source_spec = Difference(SourceSpec(options), source);
  return options;
}

Result<SyncOptions> RecoverLiveSync(const Node& source, Node kustomization) {
  Node spec = SpecWithoutDefault(source, "timeout", "60s");
  if (spec["provider"].text() == "generic") spec.Erase("provider");
  // A pause is not a setting.
  spec.Erase("suspend");
  kustomization.Ensure("spec").Erase("suspend");

  SyncOptions options = TRY(RecoverCommonSyncOptions(source, kustomization));
  if (spec["ref"].members().size() == 1) options.ref = spec["ref"];
  options.provider = spec["provider"].text();
  spec.Ensure("interval") = FormatDuration(options.interval);
  options.source_spec = Difference(SourceSpec(options), spec);
  return options;
}

Result<SyncOptions> RecoverSync(std::string_view sync_yaml) {
  const std::vector<Node> objects = TRY(document::ParseYaml(sync_yaml, kSyncFile));
  return While(kSyncFile, RecoverSync(objects));
}

}  // namespace flux::manifests
