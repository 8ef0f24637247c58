#include "internal/cluster/migration.h"

#include <utility>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/kube/resource.h"

namespace flux::cluster {
namespace {

// The patch is empty if the managed fields need no change. Even an empty patch makes the API server
// store the object again.
Node MigrationPatch(const Node& object) {
  Node entries = object["metadata"]["managedFields"];
  bool renames_version = false;
  for (Node& entry : entries.items()) {
    renames_version |= entry["apiVersion"] != object["apiVersion"];
    entry.Ensure("apiVersion") = object["apiVersion"];
  }
  if (!renames_version) return Node::Map();
  return Node::Map(
      {{"metadata", Node::Map({{"resourceVersion", object["metadata"]["resourceVersion"]},
                               {"managedFields", std::move(entries)}})}});
}

Status MigrateObject(const Connection& cluster, Node object, bool must_store_again) {
  const ObjectRef ref = ObjectRef::Of(object);
  const RetryPolicy on_conflict{
      .max_attempts = 10, .first_pause = std::chrono::milliseconds(10), .retryable = IsConflict};
  bool is_stale = false;
  return Retry(cluster.context, on_conflict, [&]() -> Status {
    if (std::exchange(is_stale, true))
      object = TRY(GetOrNull(cluster, ref, /*metadata_only=*/true));
    const Node patch = MigrationPatch(object);
    if (patch.members().empty() && !must_store_again) return {};
    return PatchIfPresent(cluster, ref, patch);
  });
}

}  // namespace

Status MigrateStoredObjects(const Connection& cluster, const Node& crd) {
  const std::vector<kube::Resource> served = kube::ResourcesOfCrd(crd);
  if (served.empty()) return {};
  const Node only_storage = Node::List({served[0].version});
  const bool has_old_versions = crd["status"]["storedVersions"] != only_storage;
  const std::vector<Node> objects = TRY(ListObjectsOfCrd(cluster, crd));
  Log(LogLevel::kInfo, "migrating {} objects of {} to {}", objects.size(), NameOf(crd),
      served[0].version);
  TRY(ParallelFor(objects.size(), kParallelRequests,
                  [&](size_t i) { return MigrateObject(cluster, objects[i], has_old_versions); }));
  if (!has_old_versions) return {};
  TRY(cluster.client.Patch(
      cluster.context, ObjectRef::Of(crd),
      Node::Map({{"status", Node::Map({{"storedVersions", only_storage}})}}),
      {.manager = kFieldManager, .subresource = "status", .metadata_only = true}));
  return {};
}

}  // namespace flux::cluster
