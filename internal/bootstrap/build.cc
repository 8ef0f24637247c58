#include "internal/bootstrap/build.h"

#include "internal/base/log.h"
#include "internal/bootstrap/files.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/deployment.h"

namespace flux::bootstrap {
namespace {

// Notes whether a build drew on a Git base.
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

}  // namespace

Result<FluxBuild> BuildFlux(const Context& context, const Sources& sources, const FileView& files,
                            const FilesSpec& spec) {
  const std::string directory = TRY(PathsOf(spec)).directory;
  const std::string& ns = spec.sync.namespace_name;
  kustomize::BuildOptions options = sources.BuildOptions();
  WatchedLoader loader(options.remote);
  if (options.remote != nullptr) options.remote = &loader;
  kustomize::BuildOutput output = TRY(Titled("Flux's manifests do not build",
                                             kustomize::Build(context, files, directory, options)));
  Log(LogLevel::kInfo, "built {} objects from {}", output.objects.size(), directory);
  for (const ObjectRef& needed :
       {SourceRef(ns), RootRef(ns), ControllerRef(ns, "source-controller"),
        ControllerRef(ns, kKustomizeController)}) {
    if (FindObject(output.objects, needed).is_null()) {
      return Refuse("Flux would be incomplete",
                    fmt::format("Building {} gives no {}, and Flux cannot sync without it. Its "
                                "kustomization.yaml must list gotk-components.yaml and "
                                "gotk-sync.yaml, and must not rename, move or delete that object.",
                                directory, needed.ToString()));
    }
  }
  if (loader.gave_git_base() &&
      RefusesGitBases(FindObject(output.objects, ControllerRef(ns, kKustomizeController)))) {
    return Refuse("Flux could not build its own manifests",
                  fmt::format("{} uses a remote Git base, and multitenant or a patch starts "
                              "kustomize-controller with --no-remote-bases. Copy the base into the "
                              "repository.",
                              directory));
  }
  return FluxBuild{ns, std::move(output.objects), std::move(output.warnings)};
}

}  // namespace flux::bootstrap
