#include "provider/common/rendering_attributes.h"

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/kustomize/build.h"
#include "internal/release/source.h"
#include "internal/release/version.h"
#include "internal/tf/validators.h"
#include "provider/common/attribute_names.h"
#include "provider/common/controller_attributes.h"
#include "provider/common/validators.h"

namespace flux::provider {
namespace {

using enum OnImport;
using tf::Bool;
using tf::Each;
using tf::String;
using tf::StringMap;
using tf::StringSet;
using tf::Value;

tf::Validator OneWord() { return tf::Matches("free of white space", R"([^\s\x00-\x1f]*)"); }

Status CheckOverride(const std::string& text) {
  if (text.empty()) return {};
  const document::Node kustomization = TRY(kustomize::ParseKustomization(
      kustomize::CleanKustomization(text), attr::kKustomizationOverride));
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

// An unset `version` means the embedded release.
Field VersionField(std::string* version) {
  const Field text(version);
  return Field(
      [text](const Value& value) {
        return text.set(value.is_null() ? Value(release::EmbeddedVersion().ToString()) : value);
      },
      text.get);
}

// The digest may come from a file or a heredoc. An empty text means that there is none.
Result<std::string> ParseSha256(const std::string& text) {
  std::string digest = ToLower(Trim(WithoutBom(Trim(text))));
  if (digest.starts_with("sha256:")) digest.erase(0, 7);
  if (Trim(text).empty() ||
      (digest.size() == 64 && digest.find_first_not_of("0123456789abcdef") == std::string::npos))
    return digest;
  return Fail(ErrorCode::kInvalid, "it is not a SHA-256");
}

Field Sha256Field(std::string* digest) {
  return Field([digest](const Value& value) -> Status {
    *digest = TRY(ParseSha256(value.AsString()));
    return {};
  });
}

// Which release is installed, and where it comes from.
AttributeTable ReleaseAttributes(manifests::ComponentsSpec& components) {
  return {
      {String(attr::kVersion,
              fmt::format(
                  "The Flux release. If unset, it is the release embedded in the provider, now {}. "
                  "A newer provider then upgrades Flux, but an older one never downgrades it.",
                  release::EmbeddedVersion().ToString()))
           .OptionalComputed()
           .Validate(tf::Matches("`latest`, or a version that starts with `v`", R"(latest|v\S+)")),
       VersionField(&components.version), kStore},
      {Bool(attr::kEmbeddedManifests,
            "Use the release embedded in the provider, and ignore `version`.")
           .Default(false),
       &components.embedded},
      {String(attr::kManifestsPath,
              "Where to get releases instead of GitHub: a mirror that serves "
              "`download/<version>/manifests.tar.gz`, or a local directory.")
           .Validate(tf::LocalPath("a URL or a path")),
       &components.manifests_path},
      {String(
           attr::kManifestsSha256,
           "The SHA-256 that the release's `manifests.tar.gz` must have. With this set, even the "
           "embedded version is downloaded.")
           .Validate(tf::Parses("64 hexadecimal digits", ParseSha256)),
       Sha256Field(&components.sha256)},
  };
}

// Which controllers run, and how.
AttributeTable ComponentAttributes(manifests::FilesSpec& spec) {
  manifests::ComponentsOptions& options = spec.components.options;
  const manifests::ComponentsOptions defaults;
  const std::vector<std::string> standard(defaults.components.begin(), defaults.components.end());
  return {
      {String(attr::kNamespace,
              "The namespace that Flux runs in. It is also the name of the root source and "
              "Kustomization.")
           .Default(defaults.namespace_name)
           .Validate(DnsLabel()),
       BothFields(&spec.sync.namespace_name, &options.namespace_name), kStore},
      {StringSet("components", "The controllers to install.")
           .Default(Value::StringSet(standard))
           .Validate(Each(tf::OneOf(standard)))
           .Validate(tf::Includes({"source-controller", "kustomize-controller"})),
       &options.components, kStoreUnlessEmpty},
      {StringSet("components_extra", "Further controllers to install.")
           .Validate(Each(tf::OneOf(
               {"image-reflector-controller", "image-automation-controller", "source-watcher"}))),
       &options.components_extra, kStoreUnlessEmpty},
      {String("cluster_domain", "The cluster's DNS domain.")
           .Default(defaults.cluster_domain)
           .Validate(OneWord()),
       &options.cluster_domain, kStore},
      {String("registry", "The container registry to pull the controllers' images from.")
           .Default(defaults.registry)
           .Validate(OneWord()),
       &options.registry, kStore},
      {KubernetesName(attr::kImagePullSecret, "The Secret to pull the controllers' images with."),
       &options.image_pull_secret, kStoreUnlessEmpty},
      {String("log_level", "How much the controllers log.")
           .Default(defaults.log_level)
           .Validate(tf::OneOf({"info", "debug", "error"})),
       &options.log_level, kStore},
      {Bool("network_policy",
            "Install NetworkPolicies that block traffic from other namespaces to the controllers.")
           .Default(defaults.network_policy),
       &options.network_policy, kStore},
      {Bool("watch_all_namespaces",
            "Reconcile Flux objects in every namespace, not only in the one that Flux runs in.")
           .Default(defaults.watch_all_namespaces),
       &options.watch_all_namespaces, kStore},
      {StringSet("toleration_keys", "The keys of the taints that the controllers tolerate.")
           .Validate(
               Each(tf::Matches("a taint key, such as `dedicated` or `example.com/role`",
                                "([a-z0-9][-a-z0-9.]{0,252}/)?[A-Za-z0-9][-A-Za-z0-9_.]{0,252}"))),
       &options.toleration_keys, kStoreUnlessEmpty},
      ControllersEntry(options),
      {Bool("multitenant", "Apply Flux's multi-tenancy lockdown."),
       BothFields(&options.multitenant, &spec.sync.multitenant), kStoreUnlessEmpty},
      {StringSet("shards",
                 "The names of extra shards. Each shard has its own source, kustomize and helm "
                 "controllers, which reconcile the objects whose `sharding.fluxcd.io/key` label is "
                 "the shard's name.")
           .Validate(Each(DnsLabel())),
       &options.shards, kStoreUnlessEmpty},
  };
}

// The root GitRepository and Kustomization, and the other files in Flux's directory.
AttributeTable SyncAttributes(manifests::FilesSpec& spec) {
  manifests::SyncOptions& sync = spec.sync;
  const manifests::SyncOptions defaults;
  return {
      {String(attr::kPath,
              "The directory that Flux syncs. Flux's own files go in `<path>/<namespace>`.")
           .Validate(RepositoryPath()),
       &sync.path, kStoreUnlessEmpty},
      {KubernetesName("secret_name", "The Secret that holds the cluster's Git credential.")
           .Default(defaults.secret_name),
       &sync.secret_name, kStore},
      {String("interval", "How often Flux fetches the repository.")
           .Default(FormatDuration(defaults.interval))
           .Validate(tf::Parses("a duration, such as `90s`", ParseDuration)),
       &sync.interval, kStore},
      {Bool("recurse_submodules", "Have Flux fetch the repository's submodules too."),
       &sync.recurse_submodules, kStoreUnlessEmpty},
      {tf::Dynamic("git_repository_spec",
                   "A merge patch (RFC 7386) for the root GitRepository's `spec`. A `ref` in the "
                   "patch replaces the whole `ref`.")
           .Validate(AnObject()),
       &sync.source_spec, kStore},
      {tf::Dynamic("kustomization_spec",
                   "A merge patch (RFC 7386) for the root Kustomization's `spec`.")
           .Validate(AnObject()),
       &sync.kustomization_spec, kStore},
      {String(attr::kKustomizationOverride,
              "The full text of the `kustomization.yaml` in Flux's directory. It is applied after "
              "all other settings.")
           .Validate(
               tf::Parses("a kustomization that lists `gotk-components.yaml` and `gotk-sync.yaml`",
                          CheckOverride)),
       &spec.kustomization_override, kStoreUnlessEmpty},
      {StringMap(attr::kAdditionalFiles,
                 "Files to commit beside `kustomization.yaml`, by name, for "
                 "`kustomization_override` to use.")
           .Validate(tf::EachKey(tf::Parses("a relative path, other than a generated file's",
                                            manifests::CheckAdditionalFileName))),
       &spec.additional_files},
  };
}

}  // namespace

AttributeTable ReleaseAndComponentAttributes(manifests::FilesSpec& spec) {
  return Concatenate(ReleaseAttributes(spec.components), ComponentAttributes(spec));
}

AttributeTable RenderingAttributes(manifests::FilesSpec& spec) {
  return Concatenate(ReleaseAndComponentAttributes(spec), SyncAttributes(spec));
}

void ValidateRendering(const Value& config, tf::Diagnostics& diagnostics) {
  if (!config[attr::kManifestsSha256].AsString().empty() &&
      (config[attr::kEmbeddedManifests].AsBool() ||
       release::IsLocalDirectory(config[attr::kManifestsPath].AsString()))) {
    diagnostics.AddError("There is no download to check",
                         "manifests_sha256 is the digest of a downloaded archive. With "
                         "embedded_manifests, or a directory as manifests_path, nothing is "
                         "downloaded. Remove one of the two settings.",
                         attr::kManifestsSha256);
  }
  const std::string embedded = release::EmbeddedVersion().ToString();
  const Value& version = config[attr::kVersion];
  if (config[attr::kEmbeddedManifests].AsBool() && version.has_value() &&
      version.AsString() != embedded) {
    diagnostics.AddWarning(
        "version is ignored",
        fmt::format(
            "With embedded_manifests = true, the manifests that are rendered are those of Flux {}, "
            "not {}. To have version choose the release, remove embedded_manifests.",
            embedded, version.AsString()),
        attr::kVersion);
  }
}

}  // namespace flux::provider
