// What each Kustomization in a cluster will hold, once Flux has synced given sources.
//
// Terms:
//   holding   the objects that one Kustomization will apply, or why that is unknown
//   input     all that decides a holding: the Kustomization's settings, variables and files
//   unnamed   an object whose real name only the cluster can work out, as it is partly encrypted or
//             comes from a variable that cannot be read. It has a stand-in name, which is the same
//             for the same input
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/variables.h"
#include "internal/kustomize/remote.h"

namespace flux::forecast {

using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

// All that a forecast is made from. An error from either function makes a holding unknown.
struct ForecastInputs {
  // The root Kustomization and its GitRepository, which hold whatever Git says of them. Either may
  // be null.
  Node root;
  Node root_source;
  // Where the root's source has Flux's own files.
  std::string flux_directory;
  // The Kustomizations in the cluster. Must outlive the call.
  const cluster::LiveObjects* kustomizations = nullptr;
  // The commit that a GitRepository names.
  std::function<Result<source::Revision>(const Node& source)> checkout;
  // A source, ConfigMap or Secret in the cluster, or null if there is none.
  std::function<Result<Node>(const ObjectRef&)> live;
  kustomize::RemoteLoader* remote = nullptr;  // may be null
};

struct Source {
  ObjectRef ref;
  Node object;  // null if there is none
  // Changes when the source is told to fetch something else, and not with its credentials.
  std::string identity;
  Result<std::shared_ptr<const Artifact>> artifact;
};

struct KustomizationForecast {
  Node kustomization;
  std::shared_ptr<const Source> source;
  // Nothing unless an object uses one, or this is the root and it substitutes.
  std::optional<Variables> variables;

  // If this is set, `objects` has only those of Flux's own directory, and `input` is a digest.
  std::optional<Error> unknown;
  std::string input;

  ObjectRefs objects;
  ObjectRefs unnamed;  // among `objects`
  // "${name} in Kind namespace/name", for each use of a variable with no value and no default.
  std::vector<std::string> unset_variables;
  // The paths in the source that its build read.
  std::set<std::string> files;
};

struct Forecast {
  // For the root, all that it leads to, and every other Kustomization in the cluster.
  std::map<ObjectRef, KustomizationForecast> kustomizations;
  // The objects among the holdings that steer Flux, as Git has them: Kustomizations, sources,
  // controllers, and the ConfigMaps and Secrets that may hold variables.
  cluster::LiveObjects declared;

  // Null if there is none.
  const KustomizationForecast* Find(const ObjectRef& kustomization) const;
};

// Fails only if the context ends.
Result<Forecast> ForecastTree(const Context& context, const ForecastInputs& world);

// The name of a generated ConfigMap or Secret without its hash, or "" for any other object.
std::string_view GeneratorNameOf(const ObjectRef& ref);
// Whether `built` has the object or, if it is generated, its successor under another hash.
bool ContainsOrReplaces(const ObjectRefs& built, const ObjectRef& ref);

// Whether two holdings are built with the same path, settings and variables.
bool HaveSameSettings(const KustomizationForecast& a, const KustomizationForecast& b);

}  // namespace flux::forecast
