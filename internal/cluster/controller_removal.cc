#include "internal/cluster/controller_removal.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "internal/base/clock.h"
#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/stuck_deletions.h"

namespace flux::cluster {
namespace {

bool IsPodOf(const Node& pod, const std::vector<std::string>& controllers) {
  const std::string& phase = pod["status"]["phase"].AsString();
  const Node& labels = pod["metadata"]["labels"];
  const auto is_of = [&](const std::string& name) {
    return pod["metadata"]["generateName"].AsString() ==
               fmt::format("{}-{}-", name, labels["pod-template-hash"].AsString()) ||
           labels["app"].AsString() == name;
  };
  return phase != "Succeeded" && phase != "Failed" && std::ranges::any_of(controllers, is_of);
}

// Returns the objects that it found. An object that changes meanwhile keeps its finalizers until
// the next call.
Result<std::vector<Node>> RemoveFinalizersOfKinds(const Connection& cluster,
                                                  std::span<const Node* const> crds, bool suspend) {
  std::vector<std::vector<Node>> found(crds.size());
  TRY(ParallelFor(crds.size(), kParallelRequests, [&](size_t i) -> Status {
    found[i] = TRY(ListObjectsOfCrd(cluster, *crds[i]));
    return {};
  }));
  std::vector<Node> objects;
  for (std::vector<Node>& group : found) std::ranges::move(group, std::back_inserter(objects));
  TRY(ParallelFor(objects.size(), kParallelRequests,
                  [&](size_t i) { return RemoveFluxFinalizers(cluster, objects[i], suspend); }));
  return objects;
}

}  // namespace

Result<std::vector<Node>> StopControllers(const Connection& cluster,
                                          const std::string& namespace_name,
                                          const std::vector<std::string>& names,
                                          std::span<const Node> known_stranded) {
  Log(LogLevel::kInfo, "stopping controllers in {}", namespace_name);
  std::vector<ObjectRef> deployments;
  for (const std::string& name : names) deployments.push_back(ControllerRef(namespace_name, name));
  const TimePoint start = cluster.context.clock().Now();
  const Duration patience = cluster.context.Remaining() / 2;
  const auto is_stranded = [&](const Node& pod) -> Result<bool> {
    const Duration waited = cluster.context.clock().Now() - start;
    if (!IsTerminating(pod)) return false;
    if (waited >= patience || !FindObject(known_stranded, ObjectRef::Of(pod)).is_null())
      return true;
    return waited < kUsualDeletionTime ? false : IsStuckTerminating(cluster, pod);
  };

  const kube::ListQuery pods{
      .api_version = "v1", .kind = "Pod", .ns = namespace_name, .keep = [&](const Node& pod) {
        return IsPodOf(pod, names);
      }};
  std::vector<Node> stranded;
  bool has_deleted = false;
  TRY(WaitUntilNone(
      cluster, "Flux's controllers to stop", [&]() -> Result<std::vector<std::string>> {
        if (!has_deleted) TRY(DeleteAll(cluster, deployments));
        has_deleted = true;
        // Pods are listed first: once they are gone, no controller can put a Deployment back.
        stranded.clear();
        std::vector<std::string> left;
        for (Node& pod : TRY(ListOrEmpty(cluster, pods))) {
          if (TRY(is_stranded(pod))) {
            stranded.push_back(std::move(pod));
          } else {
            left.push_back(DescribeWithFinalizers(pod));
          }
        }
        std::vector<ObjectRef> present;
        for (const auto& [ref, live] : TRY(ReadLive(cluster, deployments, Detail::kMetadata))) {
          if (!IsTerminating(live)) present.push_back(ref);
          left.push_back(DescribeWithFinalizers(live));
        }
        TRY(DeleteAll(cluster, present));
        return left;
      }));
  return stranded;
}

void WarnOfStrandedPods(const Connection& cluster, std::span<const Node> pods) {
  if (pods.empty()) return;
  std::vector<std::string> lines;
  for (const Node& pod : pods) {
    lines.push_back(fmt::format("{}, on node {}", ObjectRef::Of(pod).ToString(),
                                pod["spec"]["nodeName"].AsString()));
  }
  cluster.warnings.Add(
      "A controller's pod has not stopped",
      fmt::format("These pods were deleted, but their nodes have not confirmed it:{}\n\n"
                  "Their ServiceAccounts are deleted before any of Flux's CRDs, so "
                  "a controller cannot prune workloads even if its node comes back. The pods "
                  "go when the node returns or is deleted, or with `kubectl delete pod "
                  "--force`.",
                  Bullets(lines)));
}

Status RemoveFluxFinalizers(const Connection& cluster, const Node& object, bool suspend) {
  Node finalizers = object["metadata"]["finalizers"];
  const auto is_of_flux = [](const Node& name) { return IsFluxFinalizer(name.AsString()); };
  if (std::erase_if(finalizers.items(), is_of_flux) == 0) return {};
  const ObjectRef ref = ObjectRef::Of(object);
  Node patch;
  patch.Ensure("metadata") = Node::Map({{"resourceVersion", object["metadata"]["resourceVersion"]},
                                        {"finalizers", std::move(finalizers)}});
  if (suspend && (ref.kind == "Kustomization" || ref.kind == "HelmRelease"))
    patch.Ensure({"spec", "suspend"}) = true;
  const Status patched = PatchIfPresent(cluster, ref, patch);
  return FailedWith(patched, ErrorCode::kConflict) ? Status() : patched;
}

Status RemoveCrds(const Connection& cluster, std::span<const Node> crds, bool has_stranded_pods) {
  if (crds.empty()) return {};
  Log(LogLevel::kInfo, "removing {} CRDs", crds.size());
  std::vector<ObjectRef> refs;
  std::vector<const Node*> remaining;
  for (const Node& crd : crds) {
    refs.push_back(ObjectRef::Of(crd));
    remaining.push_back(&crd);
  }
  TRY(RemoveFinalizersOfKinds(cluster, remaining, has_stranded_pods));
  TRY(DeleteAll(cluster, refs));
  bool is_first_look = true;
  return WaitUntilNone(cluster, "Flux's CRDs to go", [&]() -> Result<std::vector<std::string>> {
    // At first most CRDs are merely slow to go, and listing the objects of each costs a request.
    const bool look_inside = !std::exchange(is_first_look, false);
    std::vector<std::string> left;
    remaining.clear();
    for (const auto& [ref, live] : TRY(ReadLive(cluster, refs, Detail::kMetadata))) {
      left.push_back(ref.ToString());
      remaining.push_back(&FindObject(crds, ref));
    }
    if (!look_inside) return left;
    for (const Node& object : TRY(RemoveFinalizersOfKinds(cluster, remaining, has_stranded_pods)))
      left.push_back(DescribeWithFinalizers(object));
    return left;
  });
}

}  // namespace flux::cluster
