#include "internal/bootstrap/path_build.h"

#include <algorithm>

#include "internal/bootstrap/outlook.h"
#include "internal/forecast/path_build.h"
#include "internal/kustomize/kustomization.h"

namespace flux::bootstrap {
namespace {

using forecast::PathOf;

bool HasKustomizationFile(const FileView& files, const std::string& directory) {
  const Result<std::string> name = kustomize::FindKustomizationFile(files, directory);
  return !name || !name->empty();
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
  if (HoldsAnyFile(forecast::Artifact(CheckoutOf(commit), rules), *path).value_or(true)) return {};
  return Refuse("Flux would ignore its own path",
                fmt::format("The GitRepository's spec.ignore, or a .sourceignore file, leaves "
                            "nothing of {0}, which Flux syncs. Add the rule \"!/{0}\".",
                            *path));
}

Status CheckNotRenamed(const FluxBuild& build, std::span<const Node> path_objects) {
  const Node& spec = build.root()["spec"];
  if (!cluster::FindObject(path_objects, cluster::RootRef(build.namespace_name)).is_null() ||
      std::ranges::none_of(path_objects, cluster::IsController)) {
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

// If the path builds Flux, what it lacks of Flux's directory was deleted by a patch on the way. The
// objects without which there could be no sync are installed all the same.
void DropWhatPathDeletes(const ObjectRefs& in_path, FluxBuild& build) {
  const std::string& ns = build.namespace_name;
  if (!in_path.contains(cluster::ControllerRef(ns, cluster::kKustomizeController))) return;
  const ObjectRefs needed{cluster::NamespaceRef(ns),
                          cluster::SourceRef(ns),
                          cluster::RootRef(ns),
                          cluster::ControllerRef(ns, cluster::kSourceController),
                          kube::CrdRef("gitrepositories.source.toolkit.fluxcd.io"),
                          kube::CrdRef("kustomizations.kustomize.toolkit.fluxcd.io")};
  std::vector<Node> objects;
  std::vector<std::string> origins;
  for (size_t i = 0; i < build.objects.size(); ++i) {
    const ObjectRef ref = ObjectRef::Of(build.objects[i]);
    if (!needed.contains(ref) && !cluster::ContainsObject(in_path, ref)) continue;
    objects.push_back(std::move(build.objects[i]));
    origins.push_back(std::move(build.origins[i]));
  }
  build.objects = std::move(objects);
  build.origins = std::move(origins);
}

}  // namespace

Result<std::vector<Node>> BuildPath(const Task& task, const git::Snapshot& commit,
                                    const Node& source, const Node& kustomization,
                                    std::string_view only_resource) {
  return forecast::BuildPath(task.context, forecast::Artifact(CheckoutOf(commit), source),
                             kustomization, task.sources().remote_resources.get(), only_resource);
}

Status AdoptChangesFromPath(const Task& task, const git::Snapshot& commit, FluxBuild& build) {
  TRY(CheckPathIsNotIgnored(commit, build));
  if (forecast::BuildSettingsOf(build.root()).members().empty() &&
      !HasKustomizationFile(*commit.files, TRY(PathOf(build.root())))) {
    return {};
  }
  std::optional<std::vector<Node>> whole =
      TRY(IfItBuilds(BuildPath(task, commit, build.source(), build.root())));
  // A fault in some workload must not make us take these changes off a running Flux.
  if (!whole)
    whole = TRY(
        IfItBuilds(BuildPath(task, commit, build.source(), build.root(), build.namespace_name)));
  if (!whole) return {};
  TRY(CheckNotRenamed(build, *whole));
  DropWhatPathDeletes(cluster::RefsOf(*whole), build);
  std::map<ObjectRef, Node*> ours;
  for (Node& object : build.objects) ours[ObjectRef::Of(object)] = &object;
  for (Node& object : *whole) {
    const auto found = ours.find(ObjectRef::Of(object));
    if (found != ours.end()) *found->second = std::move(object);
  }
  return {};
}

}  // namespace flux::bootstrap
