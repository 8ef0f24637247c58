#include "internal/bootstrap/build.h"

#include <algorithm>
#include <array>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/artifact.h"
#include "internal/bootstrap/files.h"
#include "internal/document/merge_patch.h"
#include "internal/kustomize/build.h"

namespace flux::bootstrap {
namespace {

// The fields of a Flux Kustomization that change the objects that it applies.
constexpr std::array kTransformingFields{"commonMetadata", "components", "images",
                                         "namePrefix",     "nameSuffix", "patches",
                                         "targetNamespace"};

kustomize::BuildOptions OptionsWith(const Sources& sources) {
  kustomize::BuildOptions options = kustomize::kControllerOptions;
  options.remote = sources.remote_resources.get();
  return options;
}

Result<std::string> PathOf(const Node& kustomization) {
  return CleanPath(kustomization["spec"]["path"].AsString());
}

void OverlayImage(const Node& image, Node& kustomization) {
  for (Node& existing : kustomization.Ensure("images").items()) {
    if (existing["name"] == image["name"]) return document::ApplyMergePatch(existing, image);
  }
  kustomization.Ensure("images").Append(image);
}

void OverlaySettings(const Node& spec, const FileView& files, const std::string& directory,
                     Node& kustomization) {
  for (const auto& [from, to] :
       {std::pair("targetNamespace", "namespace"), std::pair("namePrefix", "namePrefix"),
        std::pair("nameSuffix", "nameSuffix")}) {
    if (!spec[from].AsString().empty()) kustomization.Ensure(to) = spec[from];
  }
  for (const Node& patch : spec["patches"].items()) kustomization.Ensure("patches").Append(patch);
  for (const Node& image : spec["images"].items()) OverlayImage(image, kustomization);
  for (const Node& component : spec["components"].items()) {
    const Result<std::string> path = CleanPath(directory + "/" + component.AsString());
    const bool missing =
        path && files.Stat(*path).value_or(FileView::Kind::kMissing) == FileView::Kind::kMissing;
    if (missing && spec["ignoreMissingComponents"].AsBool()) continue;
    kustomization.Ensure("components").Append(component);
  }
}

bool HasKustomizationFile(const FileView& files, const std::string& directory) {
  return std::ranges::any_of(
      std::array{"kustomization.yaml", "kustomization.yml", "Kustomization"},
      [&](const char* name) {
        return files.Stat(JoinPath(directory, name)).value_or(FileView::Kind::kMissing) ==
               FileView::Kind::kFile;
      });
}

}  // namespace

Result<FluxBuild> BuildFlux(const Context& context, const Sources& sources, const FileView& files,
                            const FilesSpec& spec) {
  const std::string directory = TRY(PathsOf(spec)).directory;
  const std::string& ns = spec.sync.namespace_name;
  kustomize::BuildOutput output =
      TRY(Titled("Flux's manifests do not build",
                 kustomize::Build(context, files, directory, OptionsWith(sources))));
  Log(LogLevel::kInfo, "built {} objects from {}", output.objects.size(), directory);
  for (const ObjectRef& needed :
       {SourceRef(ns), RootRef(ns), ControllerRef(ns, "source-controller"),
        ControllerRef(ns, "kustomize-controller")}) {
    if (FindObject(output.objects, needed).is_null()) {
      return Refuse("Flux would be incomplete",
                    fmt::format("Building {} gives no {}, and Flux cannot sync without it. Its "
                                "kustomization.yaml must list gotk-components.yaml and "
                                "gotk-sync.yaml, and must not rename, move or delete that object.",
                                directory, needed.ToString()));
    }
  }
  return FluxBuild{ns, std::move(output.objects), std::move(output.warnings)};
}

Result<std::vector<Node>> BuildPath(const Task& task, const FileView& commit, const Node& source,
                                    const Node& kustomization) {
  const Artifact files(commit, source);
  const Node& spec = kustomization["spec"];
  const std::string directory = TRY(PathOf(kustomization));
  Node settings = TRY(kustomize::LoadKustomization(files, directory));
  OverlaySettings(spec, files, directory, settings);
  std::vector<Node> objects =
      TRY(kustomize::Build(task.context, files, directory, settings, OptionsWith(task.sources())))
          .objects;
  if (spec["commonMetadata"].is_map()) {
    for (Node& object : objects) {
      document::ApplyMergePatch(object.Ensure("metadata"), spec["commonMetadata"]);
    }
  }
  return objects;
}

Status AdoptChangesFromPath(const Task& task, const FileView& commit, FluxBuild& build) {
  const Node& spec = build.root()["spec"];
  const auto is_set = [&](const char* field) { return !spec[field].is_null(); };
  if (std::ranges::none_of(kTransformingFields, is_set) &&
      !HasKustomizationFile(commit, TRY(PathOf(build.root())))) {
    return {};
  }
  std::optional<std::vector<Node>> whole =
      TRY(IfItBuilds(BuildPath(task, commit, build.source(), build.root())));
  if (!whole) return {};
  std::map<ObjectRef, Node*> ours;
  for (Node& object : build.objects) ours[ObjectRef::Of(object)] = &object;
  for (Node& object : *whole) {
    const auto found = ours.find(ObjectRef::Of(object));
    if (found != ours.end()) *found->second = std::move(object);
  }
  return {};
}

}  // namespace flux::bootstrap
