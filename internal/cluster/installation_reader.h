// Reading Flux's own objects from a cluster.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"

namespace flux::cluster {

// The kinds that a Flux release has besides its Namespace, CRDs and Deployments, as refs with no
// name.
std::vector<ObjectRef> KindsOfSmallParts(const std::string& namespace_name);

// Tells the client where the root source's and the root Kustomization's kinds are served, which
// saves the next two functions a discovery request.
void LearnSyncKinds(const Connection& cluster, const std::string& source_kind);

// The root source is the one of `source_kind`, which may be empty. If there is no such source, it
// is the one that the root Kustomization refers to. Unless Flux `is_expected`, the objects in its
// namespace are asked for only once that is known to exist: fewer requests, but a round trip more.
Result<Installation> ReadInstallation(const Connection& cluster, const std::string& namespace_name,
                                      const std::string& source_kind, bool is_expected = true);

// The objects of KindsOfSmallParts() that are labelled as part of the Flux in `namespace_name`.
Result<LiveObjects> ReadSmallParts(const Connection& cluster, const std::string& namespace_name);

// An installation's objects and its smaller parts too, such as its roles and Services.
Result<LiveObjects> ReadUsualParts(const Connection& cluster, const std::string& namespace_name,
                                   const std::string& source_kind);

Result<std::vector<Node>> ListFluxCrds(const Connection& cluster, Detail detail);

// The live versions of those `built` objects that exist. The cluster is asked only for objects that
// `known` lacks.
Result<LiveObjects> ReadLiveCounterparts(const Connection& cluster, std::span<const Node> built,
                                         LiveObjects known);

// The metadata of the objects whose deletion a starting Flux would carry out, or that would block
// an install. The `dropped` CRDs are skipped, since their controllers are not started.
Result<std::vector<Node>> ListPendingDeletions(const Connection& cluster,
                                               const Installation& installation,
                                               const ObjectRefs& dropped);

// False if the cluster does not serve the kind, or cannot say.
bool IsClusterScoped(const Connection& cluster, const ObjectRef& ref);

// Takes the namespace off objects of cluster-scoped kinds, as the API server does, so that each
// built object has the name of its live counterpart.
std::vector<Node> WithoutStrayNamespaces(const Connection& cluster, std::vector<Node> built);

}  // namespace flux::cluster
