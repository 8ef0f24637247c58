#include "internal/cluster/prune_protection.h"

#include "internal/base/parallel.h"

namespace flux::cluster {
namespace {

Status SetPruneLabel(const Connection& cluster, const std::vector<ObjectRef>& refs, Node value) {
  Node patch;
  patch.Ensure({"metadata", "labels", kPruneLabel}) = std::move(value);
  return ParallelFor(refs.size(), kParallelRequests,
                     [&](size_t i) { return PatchIfPresent(cluster, refs[i], patch); });
}

}  // namespace

Status ProtectFromPruning(const Connection& cluster, const ObjectRefs& refs) {
  return SetPruneLabel(cluster, {refs.begin(), refs.end()}, "disabled");
}

Status RemovePruneProtection(const Connection& cluster, const ObjectRefs& refs) {
  std::vector<ObjectRef> labelled;
  for (const auto& [ref, live] :
       TRY(ReadLive(cluster, std::vector(refs.begin(), refs.end()), Detail::kMetadata))) {
    if (IsProtectedFromPruning(live) && !IsKeptByUser(live)) labelled.push_back(ref);
  }
  return SetPruneLabel(cluster, labelled, Node());
}

Status WriteOwnedList(const Connection& cluster, const std::string& namespace_name,
                      const ObjectRefs& owned) {
  Node patch;
  patch.Ensure({"metadata", "annotations", kOwnedAnnotation}) = FormatOwned(owned);
  return PatchIfPresent(cluster, RootRef(namespace_name), patch);
}

}  // namespace flux::cluster
