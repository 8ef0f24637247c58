// Building Flux's own directory, which holds gotk-components.yaml and gotk-sync.yaml.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/cluster/objects.h"
#include "internal/kustomize/remote.h"
#include "internal/manifests/files_spec.h"
#include "internal/release/version.h"

namespace flux::forecast {

using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

// What a build needs besides its files.
struct BuildContext {
  Context context;
  kustomize::RemoteLoader* remote = nullptr;  // null if remote resources cannot be fetched
};

// The objects of Flux's directory. They always include source-controller and
// kustomize-controller and, unless Flux syncs nothing, the root source and the root Kustomization.
struct FluxBuild {
  std::string namespace_name;
  std::vector<Node> objects;
  std::vector<std::string> origins;   // the file or URL that each object came from
  std::vector<std::string> warnings;  // about patches that matched nothing
  // These two are as in the FilesSpec.
  std::string source_kind = manifests::kGitRepository;
  bool is_self_managed = true;

  bool has_sync() const { return !source_kind.empty(); }
  ObjectRef source_ref() const { return cluster::SourceRef(namespace_name, source_kind); }
  // Both are null unless has_sync().
  const Node& source() const { return cluster::FindObject(objects, source_ref()); }
  const Node& root() const {
    return cluster::FindObject(objects, cluster::RootRef(namespace_name));
  }
  // The Kustomization that applies these objects, or null if only the provider does.
  const Node& applier() const;
  bool has_remote_resources() const;
};

// kInvalid if the directory does not build, or builds a Flux that could not sync itself.
Result<FluxBuild> BuildFlux(const BuildContext& building, const FileView& files,
                            const manifests::FilesSpec& spec);

// The objects that the resource owns: those from `owned_paths`, which must hold only what the
// provider wrote, and Flux's own parts from the generated files, whoever wrote those. An object
// whose name has a variable is left out, since the cluster knows it by another name.
ObjectRefs OwnedObjects(const FluxBuild& build, const std::set<std::string>& owned_paths);

// "Kind/namespace/name" to a short digest, for each built object.
using ObjectDigests = std::map<std::string, std::string, std::less<>>;

ObjectDigests DigestObjects(std::span<const Node> objects);

// The release that the built or live controllers among `objects` belong to, if they say.
std::optional<release::Version> FluxVersionOf(std::span<const Node> objects);

// For a build that only informs a decision. Gives nothing if the build failed, and fails only if
// the context has ended.
template <typename T>
Result<std::optional<T>> IfItBuilds(Result<T> built) {
  if (built) return *std::move(built);
  if (IsContextEnd(built.error())) return std::unexpected(std::move(built).error());
  return std::nullopt;
}

}  // namespace flux::forecast
