#include "internal/forecast/other_clusters.h"

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/cluster/objects.h"
#include "internal/document/yaml.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/path_build.h"
#include "internal/forecast/root_build.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/paths.h"
#include "internal/source/ref_choice.h"

namespace flux::forecast {
namespace {

Result<std::vector<std::string>> FindFluxDirectories(const Context& context,
                                                     const FileView& files) {
  std::vector<std::string> found;
  for (std::vector<std::string> pending{""}; !pending.empty();) {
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
  return found;
}

// Builds a Flux directory for its two sync objects. The components take long to build, and a fleet
// has many copies, so they are left out unless the directory's patches need them.
Result<std::vector<Node>> BuildSyncObjects(const Context& context, const FileView& files,
                                           const std::string& directory) {
  const MemoryFiles small(files, {{JoinPath(directory, manifests::kComponentsFile), ""}});
  for (const FileView* view : {static_cast<const FileView*>(&small), &files}) {
    auto built =
        TRY(IfItBuilds(kustomize::Build(context, *view, directory, kustomize::kControllerOptions)));
    if (built) return std::move(built->objects);
  }
  const std::string path = JoinPath(directory, manifests::kSyncFile);
  return document::ParseYaml(files.Read(path).value_or(""), path).value_or(std::vector<Node>());
}

}  // namespace

Result<std::optional<OtherCluster>> FindAffectedCluster(const BuildContext& building,
                                                        const std::string& flux_directory,
                                                        const source::Branch& before,
                                                        const source::Revision& after) {
  for (const std::string& other : TRY(FindFluxDirectories(building.context, *after.files))) {
    if (other == flux_directory) continue;
    const std::vector<Node> objects = TRY(BuildSyncObjects(building.context, *after.files, other));
    const std::string ns = other.substr(other.rfind('/') + 1);
    const Node& source = cluster::FindObject(objects, cluster::SourceRef(ns));
    const Node& root = cluster::FindObject(objects, cluster::RootRef(ns));
    const Result<std::string> path = PathOf(root);
    if (root.is_null() || !path || !IsWithin(flux_directory, *path) ||
        !source::RefChoice::Of(source).IsBranch(before.name)) {
      continue;
    }
    const auto present = TRY(IfItBuilds(BuildPathAt(building, before.tip, source, root)));
    if (!present) continue;
    const auto next = TRY(IfItBuilds(BuildPathAt(building, after, source, root)));
    if (!next || cluster::RefsOf(*next) != cluster::RefsOf(*present))
      return OtherCluster{other, *path};
  }
  return std::nullopt;
}

}  // namespace flux::forecast
