#include "internal/bootstrap/path_build.h"

#include <algorithm>

#include "internal/bootstrap/outlook.h"
#include "internal/checks/wording.h"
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
  return checks::Refuse(
      "Flux would ignore its own path",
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
    return checks::Refuse(
        "Flux would be incomplete",
        fmt::format("The root Kustomization's spec.{} would rename or move Flux's own "
                    "objects. Set it on a Kustomization of your workloads instead.",
                    field));
  }
  return {};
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
  std::map<ObjectRef, Node*> ours;
  for (Node& object : build.objects) ours[ObjectRef::Of(object)] = &object;
  for (Node& object : *whole) {
    const auto found = ours.find(ObjectRef::Of(object));
    if (found != ours.end()) *found->second = std::move(object);
  }
  return {};
}

}  // namespace flux::bootstrap
