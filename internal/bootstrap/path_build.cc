#include "internal/bootstrap/path_build.h"

#include <algorithm>
#include <array>

#include "internal/bootstrap/artifact.h"
#include "internal/document/merge_patch.h"
#include "internal/kustomize/kustomization.h"

namespace flux::bootstrap {
namespace {

// The fields of a Flux Kustomization that change the objects that it applies.
constexpr std::array kTransformingFields{"commonMetadata", "components", "images",
                                         "namePrefix",     "nameSuffix", "patches",
                                         "targetNamespace"};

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
  const Result<std::string> name = kustomize::FindKustomizationFile(files, directory);
  return !name || !name->empty();
}

// `settings` stand for the kustomization file of the path that `kustomization` names.
Result<std::vector<Node>> BuildWith(const Task& task, const FileView& files,
                                    const Node& kustomization, Node settings) {
  const Node& spec = kustomization["spec"];
  const std::string directory = TRY(PathOf(kustomization));
  OverlaySettings(spec, files, directory, settings);
  std::vector<Node> objects =
      TRY(kustomize::Build(task.context, files, directory, settings, task.sources().BuildOptions()))
          .objects;
  if (spec["commonMetadata"].is_map()) {
    for (Node& object : objects) {
      document::ApplyMergePatch(object.Ensure("metadata"), spec["commonMetadata"]);
    }
  }
  return objects;
}

// The root's path as if it held Flux's directory alone.
Result<std::vector<Node>> BuildOwnPart(const Task& task, const git::Snapshot& commit,
                                       const FluxBuild& build) {
  const Artifact files(commit, build.source());
  Node settings = TRY(kustomize::LoadKustomization(files, TRY(PathOf(build.root()))));
  settings.Ensure("resources") = Node::List({build.namespace_name});
  return BuildWith(task, files, build.root(), std::move(settings));
}

Result<bool> HoldsAnyFile(const FileView& files, const std::string& path) {
  const FileView::Kind kind = TRY(files.Stat(path));
  if (kind != FileView::Kind::kDirectory) return kind == FileView::Kind::kFile;
  for (const std::string& name : TRY(files.List(path))) {
    if (TRY(HoldsAnyFile(files, JoinPath(path, name)))) return true;
  }
  return false;
}

// Flux's own directory may be ignored, by someone who does not want Flux to manage itself. A
// sparse checkout has a check of its own.
Status CheckPathIsNotIgnored(const git::Snapshot& commit, const FluxBuild& build) {
  const Result<std::string> path = PathOf(build.root());
  if (!path || !HoldsAnyFile(*commit.files, *path).value_or(false)) return {};
  const Node rules =
      Node::Map({{"spec", Node::Map({{"ignore", build.source()["spec"]["ignore"]}})}});
  if (HoldsAnyFile(Artifact(commit, rules), *path).value_or(true)) return {};
  return Refuse("Flux would ignore its own path",
                fmt::format("The GitRepository's spec.ignore, or a .sourceignore file, leaves "
                            "nothing of {0}, which Flux syncs. Add the rule \"!/{0}\".",
                            *path));
}

Status CheckNotRenamed(const FluxBuild& build, std::span<const Node> path_objects) {
  const Node& spec = build.root()["spec"];
  if (!FindObject(path_objects, RootRef(build.namespace_name)).is_null() ||
      std::ranges::none_of(path_objects, IsController)) {
    return {};
  }
  for (const char* field : {"namePrefix", "nameSuffix", "targetNamespace"}) {
    if (spec[field].AsString().empty()) continue;
    return Refuse("Flux would be incomplete",
                  fmt::format("The root Kustomization's spec.{} would rename or move Flux's own "
                              "objects. Set it on a Kustomization of your workloads instead.",
                              field));
  }
  return {};
}

}  // namespace

Result<std::vector<Node>> BuildPath(const Task& task, const git::Snapshot& commit,
                                    const Node& source, const Node& kustomization) {
  const Artifact files(commit, source);
  Node settings = TRY(kustomize::LoadKustomization(files, TRY(PathOf(kustomization))));
  return BuildWith(task, files, kustomization, std::move(settings));
}

Status AdoptChangesFromPath(const Task& task, const git::Snapshot& commit, FluxBuild& build) {
  TRY(CheckPathIsNotIgnored(commit, build));
  const Node& spec = build.root()["spec"];
  const auto is_set = [&](const char* field) { return !spec[field].is_null(); };
  if (std::ranges::none_of(kTransformingFields, is_set) &&
      !HasKustomizationFile(*commit.files, TRY(PathOf(build.root())))) {
    return {};
  }
  std::optional<std::vector<Node>> whole =
      TRY(IfItBuilds(BuildPath(task, commit, build.source(), build.root())));
  // A fault in some workload must not make us take these changes off a running Flux.
  if (!whole) whole = TRY(IfItBuilds(BuildOwnPart(task, commit, build)));
  if (!whole) return {};
  TRY(CheckNotRenamed(build, *whole));
  std::map<ObjectRef, Node*> ours;
  for (Node& object : build.objects) ours[ObjectRef::Of(object)] = &object;
  for (Node& object : *whole) {
    const auto found = ours.find(ObjectRef::Of(object));
    if (found != ours.end()) *found->second = std::move(object);
  }
  return {};
}

}  // namespace flux::bootstrap
