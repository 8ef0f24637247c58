#include "internal/bootstrap/neighbours.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/bootstrap/followed_ref.h"
#include "internal/bootstrap/path_build.h"
#include "internal/document/yaml.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/render.h"

namespace flux::bootstrap {
namespace {

Status FindFluxDirectories(const Context& context, const FileView& files, const std::string& top,
                           std::vector<std::string>& found) {
  for (std::vector<std::string> pending{top}; !pending.empty();) {
    TRY(context.Check());
    const std::string directory = std::move(pending.back());
    pending.pop_back();
    for (const std::string& name : TRY(files.List(directory))) {
      if (name == manifests::kSyncFile) found.push_back(directory);
      const std::string path = JoinPath(directory, name);
      if (!name.ends_with(".yaml") && TRY(files.Stat(path)) == FileView::Kind::kDirectory) {
        pending.push_back(path);
      }
    }
  }
  return {};
}

// With the directory's patches, unless they need the components. Those take long to build, and a
// fleet has many.
Result<std::vector<Node>> BuildSyncObjects(const Task& task, const FileView& files,
                                           const std::string& directory) {
  const MemoryFiles small(files, {{JoinPath(directory, manifests::kComponentsFile), ""}});
  for (const FileView* view : {static_cast<const FileView*>(&small), &files}) {
    auto built = TRY(IfItBuilds(
        kustomize::Build(task.context, *view, directory, kustomize::kControllerOptions)));
    if (built) return std::move(built->objects);
  }
  const std::string path = JoinPath(directory, manifests::kSyncFile);
  return document::ParseYaml(files.Read(path).value_or(""), path).value_or(std::vector<Node>());
}

}  // namespace

Status CheckNoOtherClusterBuilds(const Task& task, const std::string& directory,
                                 const git::Snapshot& before, const git::Snapshot& after) {
  std::vector<std::string> others;
  TRY(FindFluxDirectories(task.context, *after.files, "", others));
  std::erase(others, directory);
  for (const std::string& other : others) {
    const std::vector<Node> objects = TRY(BuildSyncObjects(task, *after.files, other));
    const std::string ns = other.substr(other.rfind('/') + 1);
    const Node& source = cluster::FindObject(objects, cluster::SourceRef(ns));
    const Node& root = cluster::FindObject(objects, cluster::RootRef(ns));
    const Result<std::string> path = forecast::PathOf(root);
    if (root.is_null() || !path || !forecast::IsWithin(directory, *path) ||
        !RefChoice::Of(source).IsBranch(task.environment.git.branch)) {
      continue;
    }
    const auto present = TRY(IfItBuilds(BuildPath(task, before, source, root)));
    if (!present) continue;
    const auto next = TRY(IfItBuilds(BuildPath(task, after, source, root)));
    if (next && cluster::RefsOf(*next) == cluster::RefsOf(*present)) continue;
    return Refuse(
        "The change would break another cluster's sync",
        fmt::format("The cluster whose Flux files are in {} syncs all of ./{}, and so would build "
                    "{} too. Choose a path outside that one. If no cluster uses those files any "
                    "more, delete them.",
                    other, *path, directory));
  }
  return {};
}

Result<ObjectRefs> FindStranded(const Task& task, const FluxBuild& build, const ObjectRefs& owned,
                                const git::Snapshot& before, const git::Snapshot& after) {
  if (std::ranges::includes(owned, cluster::RefsOf(build.objects))) return {};
  // A path that does not build prunes nothing.
  const auto left = TRY(IfItBuilds(BuildPath(task, after, build.source(), build.root())));
  if (!left) return {};
  const auto present = TRY(IfItBuilds(BuildPath(task, before, build.source(), build.root())));
  const ObjectRefs staying = cluster::RefsOf(*left);
  ObjectRefs stranded = cluster::RefsOf(present.value_or(build.objects));
  std::erase_if(stranded, [&](const ObjectRef& ref) {
    ObjectRef cluster_wide = ref;
    cluster_wide.ns.clear();
    return owned.contains(ref) || owned.contains(cluster_wide) || staying.contains(ref);
  });
  return stranded;
}

void WarnOfStranded(const Task& task, const std::string& directory, const ObjectRefs& stranded) {
  std::vector<std::string> names;
  for (const ObjectRef& ref : stranded) names.push_back(ref.ToString());
  task.Warn("Flux's files are kept",
            fmt::format("{} stays in Git, because a cluster that still follows it would otherwise "
                        "prune what its kustomization.yaml brings in:{}\n\nDelete the directory "
                        "once no cluster follows it.",
                        directory, Bullets(names)));
}

}  // namespace flux::bootstrap
