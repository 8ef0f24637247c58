// Predicts which objects each Kustomization in a cluster will apply, once Flux has synced given
// revisions of its sources.
//
// Terms:
//   root      the Kustomization that is named after Flux's namespace
//   unknown   a Kustomization's forecast is unknown if its path cannot be read or built here
//   input     all that decides a Kustomization's objects: its settings, variables and files
//   declared  an object as a Kustomization builds it from Git, which will replace the live one
//   unnamed   an object whose real name only the cluster can compute, because it depends on an
//             encrypted or unreadable value. It gets a placeholder name, which is the same for the
//             same input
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

// All that a forecast is made from. An error from `checkout` makes the Kustomizations of that
// source unknown, and so does an error from `live` for a source.
struct ForecastInputs {
  // The root Kustomization and its source. They take precedence over the versions in Git.
  // Either may be null.
  Node root;
  Node root_source;
  // The directory of Flux's own files in the root's source. Empty if Flux is not self-managed.
  std::string flux_directory;
  // The Kustomizations in the cluster. Must outlive the call.
  const cluster::LiveObjects* kustomizations = nullptr;
  // Returns the files of the revision that a source object follows.
  std::function<Result<source::Revision>(const Node& source)> checkout;
  // Returns a source, ConfigMap or Secret from the cluster, or null if it does not exist.
  std::function<Result<Node>(const ObjectRef&)> live;
  kustomize::RemoteLoader* remote = nullptr;  // may be null
};

// The source that a Kustomization builds from.
struct Source {
  ObjectRef ref;
  Node object;  // null if the source does not exist
  // A digest of the settings that decide what the source fetches. Credentials and intervals do not
  // affect it.
  std::string identity;
  Result<std::shared_ptr<const Artifact>> artifact;
};

// The objects that one Kustomization will apply, or why they are unknown.
struct KustomizationForecast {
  Node kustomization;
  std::shared_ptr<const Source> source;
  // The post-build variables. They are loaded only if the Kustomization substitutes, and it is the
  // root, is unknown, or has an object that uses a variable.
  std::optional<Variables> variables;

  // Why the forecast is unknown. If set, `objects` has only the objects of Flux's own directory.
  std::optional<Error> unknown;
  // A digest of the input, set only if the forecast is unknown.
  std::string input;

  ObjectRefs objects;
  ObjectRefs unnamed;  // a subset of `objects`
  // "${name} in Kind namespace/name", for each use of a variable with no value and no default.
  std::vector<std::string> unset_variables;
  // The paths of the source's files that the build read.
  std::set<std::string> files;
};

struct Forecast {
  // The root, its descendants, and every other Kustomization in the cluster.
  std::map<ObjectRef, KustomizationForecast> kustomizations;
  // The declared objects that affect what Flux does: Kustomizations, sources, controllers, and the
  // ConfigMaps and Secrets that may define variables.
  cluster::LiveObjects declared;

  // Returns the forecast for `kustomization`, or null if there is none.
  const KustomizationForecast* Find(const ObjectRef& kustomization) const;
};

// Forecasts every Kustomization. Fails only if the context ends.
Result<Forecast> ForecastTree(const Context& context, const ForecastInputs& inputs);

// The name of a generated ConfigMap or Secret without its hash, or "" for any other object.
std::string_view GeneratorNameOf(const ObjectRef& ref);
// Whether `built` has the object or, if it is generated, its successor under another hash.
bool ContainsOrReplaces(const ObjectRefs& built, const ObjectRef& ref);

// Whether two Kustomizations are built with the same path, settings and variables.
bool HaveSameSettings(const KustomizationForecast& a, const KustomizationForecast& b);

}  // namespace flux::forecast
