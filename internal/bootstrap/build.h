// From Flux's own directory to the objects that it holds.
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

// For a build that only informs a decision: nothing if it fails, unless the operation has ended.
template <typename T>
Result<std::optional<T>> IfItBuilds(Result<T> built) {
  if (built) return *std::move(built);
  if (IsContextEnd(built.error())) return std::unexpected(std::move(built).error());
  return std::nullopt;
}

}  // namespace flux::bootstrap
