// From files to the objects that Flux makes of them.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/objects.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// Flux's own directory, built. It holds both sync objects and the controllers that serve them.
struct FluxBuild {
  std::string namespace_name;
  std::vector<Node> objects;
  std::vector<std::string> warnings;

  const Node& source() const { return FindObject(objects, SourceRef(namespace_name)); }
  const Node& root() const { return FindObject(objects, RootRef(namespace_name)); }
};

// kInvalid if the directory does not build, or builds to something that cannot sync itself.
Result<FluxBuild> BuildFlux(const Context& context, const Sources& sources, const FileView& files,
                            const FilesSpec& spec);

// What kustomize-controller builds for `kustomization` from a commit of the GitRepository `source`,
// before it decrypts or substitutes anything. kNotFound if the commit lacks its path.
Result<std::vector<Node>> BuildPath(const Task& task, const FileView& commit, const Node& source,
                                    const Node& kustomization);

// Flux builds the root's whole path, where a kustomization further up or the root's own settings
// may change Flux's objects again. This makes the same changes, so that neither undoes the other.
Status AdoptChangesFromPath(const Task& task, const FileView& commit, FluxBuild& build);

// For a build that only informs a decision: nothing if it fails, unless the operation has ended.
template <typename T>
Result<std::optional<T>> IfItBuilds(Result<T> built) {
  if (built) return *std::move(built);
  if (IsContextEnd(built.error())) return std::unexpected(std::move(built).error());
  return std::nullopt;
}

}  // namespace flux::bootstrap
