// Reads and writes objects in a cluster where any object or kind may be absent.
#pragma once

#include <span>
#include <vector>

#include "internal/base/warning.h"
#include "internal/cluster/objects.h"
#include "internal/kube/client.h"
#include "internal/readiness/poller.h"

namespace flux::cluster {

// A cluster, for the length of one operation.
struct Connection {
  Context context;
  kube::Client& client;
  readiness::PollSettings polling;
  WarningLog& warnings;

  Connection Under(const Context& other) const { return {other, client, polling, warnings}; }
};

inline constexpr std::string_view kCannotReadCluster = "Cannot read the cluster";

using kube::kParallelRequests;

// Whether another client wrote the object first. For use in a RetryPolicy.
inline bool IsConflict(const Error& error) { return error.code == ErrorCode::kConflict; }

// These four functions succeed if the object is missing or the cluster does not serve its kind.
Result<Node> GetOrNull(const Connection& cluster, const ObjectRef& ref, bool metadata_only = false);
Result<std::vector<Node>> ListOrEmpty(const Connection& cluster, const kube::ListQuery& query);
Status DeleteIfPresent(const Connection& cluster, const ObjectRef& ref);
Status PatchIfPresent(const Connection& cluster, const ObjectRef& ref, const Node& merge_patch);

enum class Detail : uint8_t { kMetadata, kWhole };

// Returns the objects among `refs` that exist, at a cost that follows their number, whatever else
// the cluster holds. A CRD is always read as metadata only. `label_selector` only saves requests:
// objects that it misses are still found.
Result<LiveObjects> ReadLive(const Connection& cluster, std::span<const ObjectRef> refs,
                             Detail detail, std::string_view label_selector = "");

struct Kind {
  const char* api_version;
  const char* name;
};

// Makes the lists together, and returns each object once.
Result<LiveObjects> ListAll(const Connection& cluster, std::span<const kube::ListQuery> queries);

// A query for the metadata of the objects that have the kind and the namespace of `kind`.
kube::ListQuery MetadataQuery(const ObjectRef& kind, std::string_view label_selector,
                              std::string_view field_selector = "");

// A label selector for what the root Kustomization in `namespace_name` has applied.
std::string AppliedByRoot(const std::string& namespace_name);

// The metadata of every object of a kind that `crd`, given whole, defines.
Result<std::vector<Node>> ListObjectsOfCrd(const Connection& cluster, const Node& crd);

// Every Kustomization in the cluster, with its spec and its inventory.
Result<LiveObjects> ListKustomizations(const Connection& cluster);
// The metadata of the Deployments of every Flux but the one in `namespace_name`.
Result<std::vector<Node>> ListOtherControllers(const Connection& cluster,
                                               const std::string& namespace_name);

}  // namespace flux::cluster
