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
};

inline constexpr std::string_view kCannotReadCluster = "Cannot read the cluster";

// More parallel requests than this do not make the API server faster.
inline constexpr size_t kParallelRequests = 4;

// Whether another client wrote the object first. For use in a RetryPolicy.
inline bool IsConflict(const Error& error) { return error.code == ErrorCode::kConflict; }

// These four functions succeed if the object is missing or the cluster does not serve its kind.
Result<Node> GetOrNull(const Connection& cluster, const ObjectRef& ref, bool metadata_only = false);
Result<std::vector<Node>> ListOrEmpty(const Connection& cluster, const kube::ListQuery& query);
Status DeleteIfPresent(const Connection& cluster, const ObjectRef& ref);
Status PatchIfPresent(const Connection& cluster, const ObjectRef& ref, const Node& merge_patch);

enum class Detail : uint8_t { kMetadata, kWhole };

// Returns the objects among `refs` that exist, with few requests for each kind and namespace. A CRD
// is always read as metadata only. `label_selector` only makes the lists smaller: objects that it
// misses are still found.
Result<LiveObjects> ReadLive(const Connection& cluster, std::span<const ObjectRef> refs,
                             Detail detail, std::string_view label_selector = "");

struct Kind {
  const char* api_version;
  const char* name;
};

// The metadata of the objects of these kinds, in one namespace or, if `ns` is empty, in all.
Result<std::vector<Node>> ListKinds(const Connection& cluster, std::span<const Kind> kinds,
                                    const std::string& ns, std::string_view selector = "");
// The metadata of every object of a kind that `crd`, given whole, defines.
Result<std::vector<Node>> ListObjectsOfCrd(const Connection& cluster, const Node& crd);

// Every Kustomization in the cluster, with its spec and its inventory.
Result<LiveObjects> ListKustomizations(const Connection& cluster);
// The metadata of the Deployments of every Flux but the one in `namespace_name`.
Result<std::vector<Node>> ListOtherControllers(const Connection& cluster,
                                               const std::string& namespace_name);

}  // namespace flux::cluster
