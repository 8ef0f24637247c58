#include "internal/forecast/root_build.h"

#include <algorithm>
#include <map>
#include <span>

#include "internal/base/file_view.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/path_build.h"
#include "internal/kustomize/kustomization.h"

namespace flux::forecast {
namespace {

bool HasKustomizationFile(const FileView& files, const std::string& directory) {
  const Result<std::string> name = kustomize::FindKustomizationFile(files, directory);
  return !name || !name->empty();
}

Result<bool> HasAnyFile(const FileView& files, const std::string& path) {
  const FileView::Kind kind = TRY(files.Stat(path));
  if (kind != FileView::Kind::kDirectory) return kind == FileView::Kind::kFile;
  for (const std::string& name : TRY(files.List(path))) {
    if (TRY(HasAnyFile(files, JoinPath(path, name)))) return true;
  }
  return false;
}

// Ignoring only Flux's own directory is allowed, for those who do not want Flux to manage itself.
// checks/followed_ref.h checks a sparse checkout.
Status CheckPathIsNotIgnored(const source::Revision& revision, const FluxBuild& build) {
  const Result<std::string> path = PathOf(build.root());
  if (!path || !HasAnyFile(*revision.files, *path).value_or(false)) return {};
  const Node rules =
      Node::Map({{"spec", Node::Map({{"ignore", build.source()["spec"]["ignore"]}})}});
  if (HasAnyFile(Artifact(revision, rules), *path).value_or(true)) return {};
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

// If the path builds Flux at all, an object of Flux's directory that it lacks was deleted by a
// patch on the way. The objects that a sync needs are kept all the same.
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

Result<std::vector<Node>> BuildPathAt(const BuildContext& building,
                                      const source::Revision& revision, const Node& source,
                                      const Node& kustomization, std::string_view only_resource) {
  return BuildPath(building.context, Artifact(revision, source), kustomization, building.remote,
                   only_resource);
}

Result<FluxBuild> WithChangesFromPath(const BuildContext& building,
                                      const source::Revision& revision, FluxBuild build) {
  TRY(CheckPathIsNotIgnored(revision, build));
  if (BuildSettingsOf(build.root()).members().empty() &&
      !HasKustomizationFile(*revision.files, TRY(PathOf(build.root())))) {
    return build;
  }
  std::optional<std::vector<Node>> whole =
      TRY(IfItBuilds(BuildPathAt(building, revision, build.source(), build.root())));
  // A workload that does not build must not make the provider undo these changes in the cluster.
  if (!whole)
    whole = TRY(IfItBuilds(
        BuildPathAt(building, revision, build.source(), build.root(), build.namespace_name)));
  if (!whole) return build;
  TRY(CheckNotRenamed(build, *whole));
  DropWhatPathDeletes(cluster::RefsOf(*whole), build);
  std::map<ObjectRef, Node*> ours;
  for (Node& object : build.objects) ours[ObjectRef::Of(object)] = &object;
  for (Node& object : *whole) {
    const auto found = ours.find(ObjectRef::Of(object));
    if (found != ours.end()) *found->second = std::move(object);
  }
  return build;
}

Result<FluxBuild> BuildFluxAsRootDoes(const BuildContext& building,
                                      const source::Revision& revision,
                                      const manifests::FilesSpec& spec) {
  return WithChangesFromPath(building, revision, TRY(BuildFlux(building, *revision.files, spec)));
}

Result<ObjectRefs> FindStrandedObjects(const BuildContext& building, const FluxBuild& build,
                                       const ObjectRefs& owned, const source::Revision& before,
                                       const source::Revision& after) {
  if (std::ranges::includes(owned, cluster::RefsOf(build.objects))) return {};
  // A path that does not build prunes nothing.
  const auto left = TRY(IfItBuilds(BuildPathAt(building, after, build.source(), build.root())));
  if (!left) return {};
  const auto present = TRY(IfItBuilds(BuildPathAt(building, before, build.source(), build.root())));
  const ObjectRefs staying = cluster::RefsOf(*left);
  ObjectRefs stranded = cluster::RefsOf(present.value_or(build.objects));
  std::erase_if(stranded, [&](const ObjectRef& ref) {
    ObjectRef cluster_wide = ref;
    cluster_wide.ns.clear();
    return owned.contains(ref) || owned.contains(cluster_wide) || staying.contains(ref);
  });
  return stranded;
}

}  // namespace flux::forecast
