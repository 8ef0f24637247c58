#include "internal/cluster/supplying.h"

#include <cstddef>
#include <iterator>
#include <map>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/secret_change.h"

namespace flux::cluster {
namespace {

// Reads the objects `wanted`, which must all have the same kind and namespace.
Status ReadGroup(const Connection& cluster, ObjectRefs wanted, LiveObjects& live) {
  if (wanted.size() > 1) {
    const ObjectRef sample = *wanted.begin();
    Result<std::vector<Node>> listed =
        ListOrEmpty(cluster, {sample.api_version, sample.kind, sample.ns, kSuppliedToLabel});
    // A role may allow getting these objects by name, and nothing more.
    if (FailedWith(listed, ErrorCode::kForbidden)) listed.emplace();
    for (Node& object : TRY(std::move(listed))) {
      const ObjectRef ref = ObjectRef::Of(object);
      if (wanted.erase(ref) > 0) live.emplace(ref, std::move(object));
    }
  }
  const std::vector<ObjectRef> rest(wanted.begin(), wanted.end());
  std::vector<Node> found(rest.size());
  TRY(ParallelFor(rest.size(), kParallelRequests, [&](size_t i) -> Status {
    found[i] = TRY(GetOrNull(cluster, rest[i]));
    return {};
  }));
  for (size_t i = 0; i < rest.size(); ++i) {
    if (!found[i].is_null()) live.emplace(rest[i], std::move(found[i]));
  }
  return {};
}

Status Write(const Connection& cluster, const SuppliedChange& change) {
  const ObjectRef ref = ObjectRef::Of(change.desired);
  const auto apply = [&](const Node& object) {
    return cluster.client.Apply(cluster.context, object,
                                {.manager = kFieldManager, .metadata_only = true});
  };
  if (change.must_be_replaced) TRY(DeleteAndWait(cluster, {&ref, 1}));
  Result<Node> applied = apply(change.desired);
  if (FailedWith(applied, ErrorCode::kNotFound)) {
    const Result<Node> created =
        cluster.client.Create(cluster.context, StubOf(NamespaceRef(ref.ns)));
    if (!FailedWith(created, ErrorCode::kConflict)) TRY(created);
    applied = apply(change.desired);
  }
  TRY(applied);

  // A server-side apply removes only the keys that an earlier one set.
  Node patch;
  for (const std::string& key : change.stale_keys) patch.Ensure({"data", key});
  return patch.is_null() ? Status() : PatchIfPresent(cluster, ref, patch);
}

}  // namespace

Result<LiveObjects> ReadSupplied(const Connection& cluster,
                                 std::span<const SuppliedObject> wanted) {
  std::map<ObjectRef, ObjectRefs> groups;
  for (const SuppliedObject& object : wanted) {
    const ObjectRef ref = object.ref();
    groups[{ref.api_version, ref.kind, ref.ns}].insert(ref);
  }
  std::vector<LiveObjects> found(groups.size());
  TRY(WithSummary(kCannotReadCluster, ParallelFor(groups.size(), kParallelRequests, [&](size_t i) {
                    const auto group = std::next(groups.cbegin(), static_cast<ptrdiff_t>(i));
                    return ReadGroup(cluster, group->second, found[i]);
                  })));
  LiveObjects live;
  for (LiveObjects& group : found) live.merge(group);
  return live;
}

Status ApplySupplied(const Connection& cluster, std::span<const SuppliedChange> changes) {
  if (changes.empty()) return {};
  Log(LogLevel::kInfo, "writing {} Secrets and ConfigMaps", changes.size());
  return WithSummary("Cannot write a Secret or a ConfigMap",
                     ParallelFor(changes.size(), kParallelRequests,
                                 [&](size_t i) { return Write(cluster, changes[i]); }));
}

Result<std::vector<ObjectRef>> FindSuppliedToDelete(const Connection& cluster,
                                                    const std::string& namespace_name,
                                                    std::span<const SuppliedObject> objects) {
  std::vector<ObjectRef> refs;
  for (const auto& [ref, live] : TRY(ReadSupplied(cluster, objects))) {
    if (IsSuppliedTo(live, namespace_name) && !IsAppliedByFlux(live)) refs.push_back(ref);
  }
  return refs;
}

}  // namespace flux::cluster
