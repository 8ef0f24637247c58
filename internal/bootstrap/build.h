// From Flux's own directory to the objects that it holds.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"
#include "internal/cluster/objects.h"

namespace flux::bootstrap {

// Flux's own directory, built. It holds both sync objects and the controllers that serve them.
struct FluxBuild {
  std::string namespace_name;
  std::vector<Node> objects;
  std::vector<std::string> origins;  // see kustomize::BuildOutput
  std::vector<std::string> warnings;

  const Node& source() const {
    return cluster::FindObject(objects, cluster::SourceRef(namespace_name));
  }
  const Node& root() const {
    return cluster::FindObject(objects, cluster::RootRef(namespace_name));
  }
};

// kInvalid if the directory does not build, or builds to something that cannot sync itself.
Result<FluxBuild> BuildFlux(const Context& context, const Sources& sources, const FileView& files,
                            const FilesSpec& spec);

// The objects that come from `owned_paths`, which hold only what we wrote, and Flux's own parts
// from the generated files, whoever wrote those. One whose name has a variable is left out, since
// the cluster knows it by another.
ObjectRefs OwnedObjects(const FluxBuild& build, const std::set<std::string>& owned_paths);

// Takes the namespace off objects of cluster-wide kinds, as the API server does, so that a built
// object has the name of the live one.
void DropStrayNamespaces(const Task& task, FluxBuild& build);

ObjectDigests DigestObjects(std::span<const Node> objects);

// For a build that only informs a decision: nothing if it fails, unless the operation has ended.
template <typename T>
Result<std::optional<T>> IfItBuilds(Result<T> built) {
  if (built) return *std::move(built);
  if (IsContextEnd(built.error())) return std::unexpected(std::move(built).error());
  return std::nullopt;
}

}  // namespace flux::bootstrap
