#include "internal/manifests/sync.h"

#include "internal/base/duration.h"
#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/render.h"

namespace flux::manifests {

using document::Node;

namespace {

constexpr std::string_view kSourceGroup = "source.toolkit.fluxcd.io";
constexpr std::string_view kKustomizeGroup = "kustomize.toolkit.fluxcd.io";

std::string SyncObject(std::string_view group, std::string_view kind, std::string_view name,
                       Node spec) {
  return document::ToYaml(Node::Map({{"apiVersion", fmt::format("{}/v1", group)},
                                     {"kind", kind},
                                     {"metadata", Node::Map({{"name", name}, {"namespace", name}})},
                                     {"spec", std::move(spec)}}));
}

Node RefOf(const SyncOptions& options) {
  if (!options.ref.is_null()) return options.ref;
  return options.kind == kOciRepository ? Node::Map({{"tag", "latest"}})
                                        : Node::Map({{"branch", options.branch}});
}

Status RequireObject(const Node& spec, std::string_view attribute) {
  if (spec.is_null() || spec.is_map()) return {};
  return Fail(ErrorCode::kInvalid, "{} must be an object, such as {{ timeout = \"2m\" }}",
              attribute);
}

}  // namespace

Node SourceSpec(const SyncOptions& options) {
  Node spec = Node::Map({{"interval", FormatDuration(options.interval)}});
  if (options.kind != kBucket) {
    spec.Ensure("url") = options.url;
    // Merged, the branch would stay beside a tag or a commit, and change what they mean.
    if (options.source_spec.Find("ref") == nullptr) spec.Ensure("ref") = RefOf(options);
  }
  if (!options.secret_name.empty()) spec.Ensure({"secretRef", "name"}) = options.secret_name;
  if (options.recurse_submodules) spec.Ensure("recurseSubmodules") = true;
  if (!options.provider.empty()) spec.Ensure("provider") = options.provider;
  if (options.source_spec.is_map()) document::ApplyMergePatch(spec, options.source_spec);
  return spec;
}

Node KustomizationSpec(const SyncOptions& options) {
  std::string_view path = options.path;
  ConsumePrefix(path, "./");
  Node spec = Node::Map(
      {{"interval", "10m0s"},
       {"path", fmt::format("./{}", path)},
       {"prune", true},
       {"sourceRef", Node::Map({{"kind", options.kind}, {"name", options.namespace_name}})}});
  if (options.multitenant) spec.Ensure("serviceAccountName") = kRootServiceAccount;
  if (options.kustomization_spec.is_map())
    document::ApplyMergePatch(spec, options.kustomization_spec);
  return spec;
}

bool IsGitRepository(const Node& object) {
  return KindOf(object) == kGitRepository && GroupOf(object) == kSourceGroup;
}

bool IsKustomization(const Node& object) {
  return KindOf(object) == "Kustomization" && GroupOf(object) == kKustomizeGroup;
}

Result<std::string> RenderSync(const SyncOptions& options) {
  TRY(RequireObject(options.source_spec, "git_repository_spec"));
  TRY(RequireObject(options.kustomization_spec, "kustomization_spec"));
  const std::string& name = options.namespace_name;
  return fmt::format(
      "{}\n---\n{}---\n{}", kGeneratedWarning,
      SyncObject(kSourceGroup, options.kind, name, SourceSpec(options)),
      SyncObject(kKustomizeGroup, "Kustomization", name, KustomizationSpec(options)));
}

Result<FilePaths> PathsFor(std::string_view path, std::string_view namespace_name) {
  FilePaths paths;
  paths.root = TRY(CleanPath(path));
  paths.directory = JoinPath(paths.root, namespace_name);
  paths.components = JoinPath(paths.directory, kComponentsFile);
  paths.sync = JoinPath(paths.directory, kSyncFile);
  paths.kustomization = JoinPath(paths.directory, kKustomizationFile);
  return paths;
}

}  // namespace flux::manifests
