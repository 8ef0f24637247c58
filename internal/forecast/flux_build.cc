#include "internal/forecast/flux_build.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/objects.h"
#include "internal/manifests/paths.h"
#include "internal/manifests/recover.h"

namespace flux::forecast {
namespace {

// Notes whether a build used a remote Git base.
class WatchedLoader final : public kustomize::RemoteLoader {
 public:
  explicit WatchedLoader(kustomize::RemoteLoader* loader) : loader_(loader) {}

  bool gave_git_base() const { return gave_git_base_; }

  Result<std::string> Download(const Context& context, const std::string& url) override {
    return loader_->Download(context, url);
  }
  Result<std::shared_ptr<const FileView>> Checkout(const Context& context,
                                                   const kustomize::GitBase& base) override {
    gave_git_base_ = true;
    return loader_->Checkout(context, base);
  }

 private:
  kustomize::RemoteLoader* loader_;
  bool gave_git_base_ = false;
};

bool RefusesGitBases(const Node& controller) {
  return !manifests::ControllerOf(controller).empty() &&
         manifests::FlagValue(controller, "--no-remote-bases") == "true";
}

Status CheckIsComplete(std::span<const Node> objects, const manifests::FilesSpec& spec,
                       const std::string& directory) {
  const std::string& ns = spec.sync.namespace_name;
  std::vector<ObjectRef> needed;
  if (spec.has_sync()) needed = {cluster::SourceRef(ns, spec.sync.kind), cluster::RootRef(ns)};
  needed.push_back(cluster::ControllerRef(ns, cluster::kSourceController));
  needed.push_back(cluster::ControllerRef(ns, cluster::kKustomizeController));
  for (const ObjectRef& ref : needed) {
    if (!cluster::FindObject(objects, ref).is_null()) continue;
    return Refuse(
        "Flux would be incomplete",
        spec.is_self_managed
            ? fmt::format("Building {} gives no {}, and Flux cannot sync without it. Its "
                          "kustomization.yaml must list gotk-components.yaml and gotk-sync.yaml, "
                          "and must not rename, move or delete that object.",
                          directory, ref.ToString())
            : fmt::format("A patch renames, moves or deletes {}, and Flux cannot sync without it.",
                          ref.ToString()));
  }
  return {};
}

bool IsRemote(const std::string& origin) { return origin.contains("//"); }

}  // namespace

const Node& FluxBuild::applier() const {
  static const Node kNone;
  return is_self_managed ? root() : kNone;
}

bool FluxBuild::has_remote_resources() const { return std::ranges::any_of(origins, IsRemote); }

Result<FluxBuild> BuildFlux(const BuildContext& building, const FileView& files,
                            const manifests::FilesSpec& spec) {
  const std::string directory = TRY(manifests::PathsOf(spec)).directory;
  const std::string& ns = spec.sync.namespace_name;
  kustomize::BuildOptions options = kustomize::kControllerOptions;
  WatchedLoader loader(building.remote);
  if (building.remote != nullptr) options.remote = &loader;
  kustomize::BuildOutput output =
      TRY(WithSummary("Flux's manifests do not build",
                      kustomize::Build(building.context, files, directory, options)));
  Log(LogLevel::kInfo, "built {} objects from {}", output.objects.size(), directory);
  TRY(CheckIsComplete(output.objects, spec, directory));
  if (loader.gave_git_base() &&
      RefusesGitBases(cluster::FindObject(
          output.objects, cluster::ControllerRef(ns, cluster::kKustomizeController)))) {
    return Refuse("Flux could not build its own manifests",
                  fmt::format("{} uses a remote Git base, and multitenant or a patch starts "
                              "kustomize-controller with --no-remote-bases. Copy the base into the "
                              "repository.",
                              directory));
  }
  return FluxBuild{ns,
                   std::move(output.objects),
                   std::move(output.origins),
                   std::move(output.warnings),
                   spec.sync.kind,
                   spec.is_self_managed};
}

ObjectRefs OwnedObjects(const FluxBuild& build, const std::set<std::string>& owned_paths) {
  const auto is_generated = [](const std::string& origin) {
    return origin.ends_with(manifests::kComponentsFile) || origin.ends_with(manifests::kSyncFile);
  };
  const auto is_owned = [&](const std::string& origin) { return owned_paths.contains(origin); };
  // A remote resource is owned only if no file but the provider's kustomization.yaml can name it.
  const bool owns_remote =
      std::ranges::any_of(
          owned_paths,
          [](const std::string& path) { return path.ends_with(manifests::kKustomizationFile); }) &&
      std::ranges::all_of(build.origins, [&](const std::string& origin) {
        return is_owned(origin) || is_generated(origin) || IsRemote(origin);
      });
  ObjectRefs owned;
  for (size_t i = 0; i < build.objects.size(); ++i) {
    const ObjectRef ref = ObjectRef::Of(build.objects[i]);
    const std::string& origin = build.origins[i];
    const bool is_part_of_flux = cluster::IsPartOfFlux(build.objects[i]) ||
                                 ref == build.source_ref() ||
                                 ref == cluster::RootRef(build.namespace_name);
    if ((is_owned(origin) || (is_generated(origin) && is_part_of_flux) ||
         (IsRemote(origin) && owns_remote)) &&
        !ref.ToString().contains("${")) {
      owned.insert(ref);
    }
  }
  return owned;
}

ObjectDigests DigestObjects(std::span<const Node> objects) {
  ObjectDigests digests;
  for (const Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    std::string digest = HexEncode(Sha256(document::ToJson(object))).substr(0, 12);
    if (ref.kind == "Deployment") digest += " " + Join(manifests::Images({&object, 1}), " ");
    digests[JoinPath(JoinPath(ref.kind, ref.ns), ref.name)] = std::move(digest);
  }
  return digests;
}

std::optional<release::Version> FluxVersionOf(std::span<const Node> objects) {
  const Result<manifests::RecoveredComponents> recovered = manifests::RecoverComponents(objects);
  return recovered ? recovered->version : std::nullopt;
}

}  // namespace flux::forecast
