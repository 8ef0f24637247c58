#include "internal/bootstrap/removal.h"

#include <algorithm>
#include <limits>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/stuck_deletions.h"

namespace flux::bootstrap {
namespace {

using readiness::Round;

// Polls until `remaining` lists nothing.
Status WaitUntilNone(const Task& task, std::string_view what,
                     const std::function<Result<std::vector<std::string>>()>& remaining) {
  size_t last_count = std::numeric_limits<size_t>::max();
  return readiness::Poll(task.context, task.environment.polling, [&]() -> Result<Round> {
    const std::vector<std::string> left = TRY(remaining());
    if (left.empty()) return Round();
    return Round{fmt::format("{}:{}", what, Bullets(left)),
                 left.size() < std::exchange(last_count, left.size())};
  });
}

Status DeleteAll(const Task& task, std::span<const ObjectRef> refs) {
  return ParallelFor(refs.size(), cluster::kParallelRequests,
                     [&](size_t i) { return cluster::DeleteIfPresent(task, refs[i]); });
}

// A namespace says in its conditions what it is waiting for.
std::string DescribeBlocked(const Node& object) {
  std::string text = cluster::DescribeWithFinalizers(object);
  if (object["kind"].AsString() != "Namespace") return text;
  for (const Node& condition : object["status"]["conditions"].items()) {
    if (condition["status"].AsString() == "True") text += "; " + condition["message"].AsString();
  }
  return text;
}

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

// Returns the objects that it found. One that changes meanwhile is for the next look.
Result<std::vector<Node>> ReleaseObjectsOf(const Task& task, const Node& crd, bool suspend) {
  std::vector<Node> objects = TRY(cluster::ListObjectsOfCrd(task, crd));
  TRY(ParallelFor(objects.size(), cluster::kParallelRequests,
                  [&](size_t i) { return RemoveFluxFinalizers(task, objects[i], suspend); }));
  return objects;
}

}  // namespace

Result<StuckDeletions> DeleteAndWait(const Task& task, std::span<const ObjectRef> refs,
                                     const Unblock& unblock) {
  TRY(DeleteAll(task, refs));
  const TimePoint start = task.context.clock().Now();
  const bool has_namespace = std::ranges::count(refs, "Namespace", &ObjectRef::kind) > 0;
  StuckDeletions stuck;
  TRY(WaitUntilNone(task, "these to be deleted", [&]() -> Result<std::vector<std::string>> {
    const Duration waited = task.context.clock().Now() - start;
    stuck.clear();
    std::vector<std::string> left;
    for (const auto& [ref, object] : TRY(cluster::ReadLive(
             task, refs, has_namespace ? cluster::Detail::kWhole : cluster::Detail::kMetadata))) {
      if (!cluster::IsTerminating(object)) {
        if (cluster::AppliedBy(object).name.empty()) continue;
        TRY(cluster::DeleteIfPresent(task, ref));
      } else if (std::string why = TRY(cluster::ExplainStuckDeletion(task, object, waited));
                 !why.empty()) {
        stuck[ref] = std::move(why);
        continue;
      } else if (unblock) {
        TRY(unblock(object, waited));
      }
      left.push_back(DescribeBlocked(object));
    }
    return left;
  }));
  return stuck;
}

void WarnOfStuckDeletions(const Task& task, const StuckDeletions& stuck) {
  if (stuck.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [ref, why] : stuck) lines.push_back(fmt::format("{}: {}", ref.ToString(), why));
  task.Warn("Some objects are still terminating",
            "These were deleted, and Kubernetes removes each one once its cause has gone:" +
                Bullets(lines));
}

Result<std::vector<Node>> StopControllers(const Task& task, const std::string& namespace_name,
                                          const std::vector<std::string>& names,
                                          std::span<const Node> known_stranded) {
  Log(LogLevel::kInfo, "stopping controllers in {}", namespace_name);
  std::vector<ObjectRef> deployments;
  for (const std::string& name : names)
    deployments.push_back(cluster::ControllerRef(namespace_name, name));
  const TimePoint start = task.context.clock().Now();
  const Duration patience = task.context.Remaining() / 2;
  const auto is_stranded = [&](const Node& pod) -> Result<bool> {
    const Duration waited = task.context.clock().Now() - start;
    if (!cluster::IsTerminating(pod)) return false;
    if (waited >= patience || !cluster::FindObject(known_stranded, ObjectRef::Of(pod)).is_null())
      return true;
    return waited < cluster::kUsualDeletionTime ? false : cluster::IsStranded(task, pod);
  };

  std::vector<Node> stranded;
  TRY(WaitUntilNone(task, "Flux's controllers to stop", [&]() -> Result<std::vector<std::string>> {
    // Pods are listed first: once they are gone, nothing is left that could make a Deployment.
    stranded.clear();
    std::vector<std::string> left;
    for (Node& pod : TRY(cluster::ListOrEmpty(
             task, {.api_version = "v1", .kind = "Pod", .ns = namespace_name}))) {
      if (!IsPodOf(pod, names)) continue;
      if (TRY(is_stranded(pod))) {
        stranded.push_back(std::move(pod));
      } else {
        left.push_back(cluster::DescribeWithFinalizers(pod));
      }
    }
    std::vector<ObjectRef> present;
    for (const auto& [ref, live] :
         TRY(cluster::ReadLive(task, deployments, cluster::Detail::kMetadata))) {
      if (!cluster::IsTerminating(live)) present.push_back(ref);
      left.push_back(cluster::DescribeWithFinalizers(live));
    }
    TRY(DeleteAll(task, present));
    return left;
  }));
  return stranded;
}

void WarnOfStrandedPods(const Task& task, std::span<const Node> pods) {
  if (pods.empty()) return;
  std::vector<std::string> lines;
  for (const Node& pod : pods) {
    lines.push_back(fmt::format("{}, on node {}", ObjectRef::Of(pod).ToString(),
                                pod["spec"]["nodeName"].AsString()));
  }
  task.Warn("A controller's pod has not stopped",
            fmt::format("These pods were deleted, but their nodes have not confirmed it:{}\n\n"
                        "Their ServiceAccounts are deleted before any of Flux's CRDs, so "
                        "a controller cannot prune workloads even if its node comes back. The pods "
                        "go when the node returns or is deleted, or with `kubectl delete pod "
                        "--force`.",
                        Bullets(lines)));
}

Status RemoveFluxFinalizers(const Task& task, const Node& object, bool suspend) {
  Node finalizers = object["metadata"]["finalizers"];
  const auto is_of_flux = [](const Node& name) {
    return cluster::IsFluxFinalizer(name.AsString());
  };
  if (std::erase_if(finalizers.items(), is_of_flux) == 0) return {};
  const ObjectRef ref = ObjectRef::Of(object);
  Node patch;
  patch.Ensure("metadata") = Node::Map({{"resourceVersion", object["metadata"]["resourceVersion"]},
                                        {"finalizers", std::move(finalizers)}});
  if (suspend && (ref.kind == "Kustomization" || ref.kind == "HelmRelease"))
    patch.Ensure({"spec", "suspend"}) = true;
  const Status patched = cluster::PatchIfPresent(task, ref, patch);
  return FailedWith(patched, ErrorCode::kConflict) ? Status() : patched;
}

Status RemoveCrds(const Task& task, std::span<const Node> crds, bool has_stranded_pods) {
  if (crds.empty()) return {};
  Log(LogLevel::kInfo, "removing {} CRDs", crds.size());
  std::vector<ObjectRef> refs;
  for (const Node& crd : crds) {
    TRY(ReleaseObjectsOf(task, crd, has_stranded_pods));
    refs.push_back(ObjectRef::Of(crd));
  }
  TRY(DeleteAll(task, refs));
  bool is_first_look = true;
  return WaitUntilNone(task, "Flux's CRDs to go", [&]() -> Result<std::vector<std::string>> {
    // Most are merely slow at first, and looking into each would cost a request.
    const bool look_inside = !std::exchange(is_first_look, false);
    std::vector<std::string> left;
    for (const auto& [ref, live] :
         TRY(cluster::ReadLive(task, refs, cluster::Detail::kMetadata, cluster::kPartOfFlux))) {
      left.push_back(ref.ToString());
      if (!look_inside) continue;
      for (const Node& object :
           TRY(ReleaseObjectsOf(task, cluster::FindObject(crds, ref), has_stranded_pods))) {
        left.push_back(cluster::DescribeWithFinalizers(object));
      }
    }
    return left;
  });
}

Status RemoveComponents(const Task& task, const std::string& namespace_name,
                        const ObjectRefs& parts) {
  if (parts.empty()) return {};
  const std::vector<ObjectRef> refs(parts.begin(), parts.end());
  const LiveObjects live = TRY(cluster::ReadLive(task, refs, cluster::Detail::kMetadata));

  std::vector<std::string> controllers;
  std::vector<Node> crds;
  std::vector<ObjectRef> others;
  for (const ObjectRef& ref : refs) {
    const bool exists = live.contains(ref);
    if (exists && cluster::IsKeptByUser(live.at(ref))) continue;
    if (ref.kind == "Deployment" && ref.ns == namespace_name) {
      controllers.push_back(ref.name);  // even if it is gone, its pod may still run
    } else if (exists && ref.kind == cluster::kCrdKind) {
      Node crd = TRY(cluster::GetOrNull(task, ref));
      if (!crd.is_null()) crds.push_back(std::move(crd));
    } else if (exists) {
      others.push_back(ref);
    }
  }
  std::vector<Node> stranded;
  if (!controllers.empty()) stranded = TRY(StopControllers(task, namespace_name, controllers));
  TRY(DeleteAll(task, others));
  WarnOfStrandedPods(task, stranded);
  return RemoveCrds(task, crds, !stranded.empty());
}

}  // namespace flux::bootstrap
