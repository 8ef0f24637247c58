#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/kustomize/build.h"
#include "internal/release/version.h"
#include "internal/tf/validators.h"
#include "provider/rendering.h"

namespace flux::provider {
namespace {

using tf::Bool;
using tf::Each;
using tf::String;
using tf::StringMap;
using tf::StringSet;
using tf::Value;

tf::Validator DnsLabel() {
  return tf::Matches("an RFC 1123 label: at most 63 lower-case letters, digits and inner hyphens",
                     "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");
}

tf::Attribute ObjectName(std::string name, std::string description) {
  return String(std::move(name), std::move(description))
      .Validate(tf::Matches("an RFC 1123 subdomain: lower-case letters, digits, hyphens and dots",
                            R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)"))
      .Validate(tf::Satisfies("at most 253 characters long",
                              [](const std::string& text) { return text.size() <= 253; }));
}

tf::Validator OneWord() { return tf::Matches("free of white space", R"([^\s\x00-\x1f]*)"); }

tf::Validator AnObject() {
  return {"an object", [](const Value& value) -> Status {
            if (value.kind() == Value::Kind::kMap) return {};
            return Fail(ErrorCode::kInvalid, "write it in HCL, or use yamldecode() on YAML text");
          }};
}

Status CheckPath(const std::string& path) {
  if (path.contains("-----BEGIN"))
    return Fail(ErrorCode::kInvalid, "it looks like a key, so it is not shown");
  const std::string clean = TRY(CleanPath(path));
  const auto is_git = [](std::string_view name) { return EqualsIgnoringCase(name, ".git"); };
  if (HasControlCharacter(path) || std::ranges::any_of(Split(clean, '/'), is_git)) {
    return Fail(ErrorCode::kInvalid, "Git cannot hold the path {}", Quote(path));
  }
  return {};
}

Status CheckOverride(const std::string& text) {
  if (text.empty()) return {};
  const document::Node kustomization = TRY(
      kustomize::ParseKustomization(kustomize::CleanKustomization(text), "kustomization_override"));
  for (const std::string_view file : {manifests::kComponentsFile, manifests::kSyncFile}) {
    const auto names_file = [&](const document::Node& entry) {
      return CleanPath(entry.AsString()).value_or("") == file;
    };
    if (std::ranges::none_of(kustomization["resources"].items(), names_file)) {
      return Fail(ErrorCode::kInvalid, "its resources do not list {}", file);
    }
  }
  return {};
}

tf::Attribute ControllersAttribute() {
  return tf::ObjectMap(
      "controllers", "Settings by controller name, or for `all`. The more specific entry wins.",
      {tf::Number("concurrent", "How many objects it reconciles at once.")
           .Validate(tf::IntegerBetween(1, 10'000)),
       tf::Typed("feature_gates", tf::Type::Map(tf::Type::Bool()),
                 "Feature gates, which are checked against the Flux version."),
       tf::StringList("args", "Arguments to append."), StringMap("env", "Environment variables."),
       StringMap("requests", "Resource requests, such as `cpu`."),
       StringMap("limits", "Resource limits, such as `memory`."),
       StringMap("node_selector", "Labels that its node must have."),
       StringMap("service_account_annotations", "Annotations, as for workload identity.")});
}

}  // namespace

tf::Attribute VersionAttribute() {
  return String("version",
                fmt::format("The Flux release. Unset, it is the embedded {}, and follows later "
                            "releases of the provider upward but never downward.",
                            release::EmbeddedVersion().ToString()))
      .OptionalComputed()
      .Validate(tf::Matches("`latest`, or a version that starts with `v`", R"(latest|v\S+)"));
}

tf::Attribute NamespaceAttribute() {
  return String("namespace", "The namespace that Flux runs in, and the name of its sync objects.")
      .Default(manifests::ComponentsOptions().namespace_name)
      .Validate(DnsLabel());
}

tf::Attributes RenderingAttributes() {
  const manifests::ComponentsOptions defaults;
  const std::vector<std::string> standard(defaults.components.begin(), defaults.components.end());
  return {
      Bool("embedded_manifests", "Use the release inside the provider, whatever `version` says.")
          .Default(false),
      String("manifests_path",
             "Where releases come from in place of GitHub: a mirror that serves "
             "`download/<version>/manifests.tar.gz`, or a local directory.")
          .Validate(tf::LocalPath("a URL or a path")),
      String("path", "The directory that Flux syncs. Its own files go in `<path>/<namespace>`.")
          .Validate(tf::Parses("a path inside the repository", CheckPath)),
      ObjectName("secret_name", "The Secret that holds the cluster's Git credential.")
          .Default(manifests::SyncOptions().secret_name),
      StringSet("components", "The controllers to install.")
          .Default(Value::StringSet(standard))
          .Validate(Each(tf::OneOf(standard)))
          .Validate(tf::Includes({"source-controller", "kustomize-controller"})),
      StringSet("components_extra", "Further controllers to install.")
          .Validate(Each(tf::OneOf(
              {"image-reflector-controller", "image-automation-controller", "source-watcher"}))),
      String("cluster_domain", "The cluster's DNS domain.")
          .Default(defaults.cluster_domain)
          .Validate(OneWord()),
      String("registry", "Where the controllers' images are.")
          .Default(defaults.registry)
          .Validate(OneWord()),
      ObjectName("image_pull_secret", "The Secret to pull the controllers' images with."),
      String("log_level", "How much the controllers log.")
          .Default(defaults.log_level)
          .Validate(tf::OneOf({"info", "debug", "error"})),
      Bool("network_policy", "Keep traffic from other namespaces away from the controllers.")
          .Default(defaults.network_policy),
      Bool("watch_all_namespaces", "Serve Flux's objects in every namespace, not only its own.")
          .Default(defaults.watch_all_namespaces),
      StringSet("toleration_keys", "The taints that the controllers tolerate.")
          .Validate(
              Each(tf::Matches("a taint key, such as `dedicated` or `example.com/role`",
                               "([a-z0-9][-a-z0-9.]{0,252}/)?[A-Za-z0-9][-A-Za-z0-9_.]{0,252}"))),
      String("interval", "How often Flux fetches the repository.")
          .Default(FormatDuration(manifests::SyncOptions().interval))
          .Validate(tf::Parses("a duration, such as `90s`", ParseDuration)),
      Bool("recurse_submodules", "Have Flux fetch the repository's submodules too."),
      String("kustomization_override",
             "The whole of Flux's `kustomization.yaml`. It is applied last.")
          .Validate(
              tf::Parses("a kustomization that lists `gotk-components.yaml` and `gotk-sync.yaml`",
                         CheckOverride)),
      StringMap("additional_files",
                "Files to commit beside `kustomization.yaml`, by name, for the override to use.")
          .Validate(tf::EachKey(tf::Parses("a relative path, other than a generated file's",
                                           bootstrap::CheckAdditionalFileName))),
      tf::Dynamic("git_repository_spec",
                  "Merged into the root GitRepository's `spec` (RFC 7386). A `ref` replaces the "
                  "whole `ref`.")
          .Validate(AnObject()),
      tf::Dynamic("kustomization_spec", "Merged into the root Kustomization's `spec` (RFC 7386).")
          .Validate(AnObject()),
      ControllersAttribute(),
      Bool("multitenant", "Apply Flux's multi-tenancy lockdown."),
      StringSet("shards",
                "For each name, more source, kustomize and helm controllers, which serve "
                "the objects labelled `sharding.fluxcd.io/key` with it.")
          .Validate(Each(DnsLabel()))};
}

void ValidateRendering(const Value& config, tf::Diagnostics& diagnostics) {
  const std::string embedded = release::EmbeddedVersion().ToString();
  const Value& version = config["version"];
  if (config["embedded_manifests"].AsBool() && version.has_value() &&
      version.AsString() != embedded) {
    diagnostics.AddWarning(
        "version is ignored",
        fmt::format(
            "With embedded_manifests = true, the manifests that are rendered are those of "
            "Flux {}, not {}. To have version choose the release, remove embedded_manifests.",
            embedded, version.AsString()),
        "version");
  }
}

void WarnOfEmptyControllers(const Value& config, const Value& prior, tf::Diagnostics& diagnostics) {
  const auto is_empty = [](const Value& entry) {
    return entry.has_value() && std::ranges::all_of(entry.members(), [](const auto& setting) {
             return setting.second.is_null();
           });
  };
  for (const auto& [name, entry] : config["controllers"].members()) {
    if (!is_empty(entry) || is_empty(prior["controllers"][name])) continue;
    std::vector<std::string_view> settings;
    for (const auto& [setting, value] : entry.members()) settings.push_back(setting);
    diagnostics.AddWarning(
        "An entry of controllers is empty",
        fmt::format("controllers[{}] sets nothing. Terraform drops a setting whose name it does "
                    "not know, so check the spelling. The settings are {}.\n\nIf it is meant to "
                    "set nothing, make the whole entry null.",
                    Quote(name), Join(settings, ", ")),
        tf::Path("controllers").Key(name));
  }
}

}  // namespace flux::provider
