#include "internal/bootstrap/removal.h"

#include <algorithm>
#include <limits>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/checks/wording.h"
#include "internal/cluster/marks.h"
#include "internal/cluster/objects.h"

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
    return Round{fmt::format("{}:{}", what, checks::Bullets(left)),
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

// A conflict or a deletion by someone else is for the next round to look at.
Status RemoveFluxFinalizer(const Task& task, const Node& object) {
  Node finalizers = object["metadata"]["finalizers"];
  if (std::erase(finalizers.items(), Node("finalizers.fluxcd.io")) == 0) return {};
  const Node metadata = Node::Map({{"resourceVersion", object["metadata"]["resourceVersion"]},
                                   {"finalizers", std::move(finalizers)}});
  const Status patched =
      cluster::PatchIfPresent(task, ObjectRef::Of(object), Node::Map({{"metadata", metadata}}));
  return FailedWith(patched, ErrorCode::kConflict) ? Status() : patched;
}

// Returns the objects that it found.
Result<std::vector<Node>> ReleaseObjectsOf(const Task& task, const Node& crd) {
  std::vector<Node> objects = TRY(cluster::ListObjectsOfCrd(task, crd));
  TRY(ParallelFor(objects.size(), cluster::kParallelRequests,
                  [&](size_t i) { return RemoveFluxFinalizer(task, objects[i]); }));
  return objects;
}

}  // namespace

Status DeleteAndWait(const Task& task, std::span<const ObjectRef> refs) {
  TRY(DeleteAll(task, refs));
  return WaitUntilNone(task, "these to be deleted", [&]() -> Result<std::vector<std::string>> {
    const bool has_namespace = std::ranges::count(refs, "Namespace", &ObjectRef::kind) > 0;
    std::vector<std::string> left;
    for (const auto& [ref, object] : TRY(cluster::ReadLive(
             task, refs, has_namespace ? cluster::Detail::kWhole : cluster::Detail::kMetadata))) {
      if (!cluster::IsTerminating(object))
        TRY(cluster::DeleteIfPresent(task, ref));  // something put it back
      left.push_back(DescribeBlocked(object));
    }
    return left;
  });
}

Status StopControllers(const Task& task, const std::string& namespace_name,
                       const std::vector<std::string>& names) {
  Log(LogLevel::kInfo, "stopping controllers in {}", namespace_name);
  std::vector<ObjectRef> deployments;
  for (const std::string& name : names)
    deployments.push_back(cluster::ControllerRef(namespace_name, name));
  return WaitUntilNone(
      task, "Flux's controllers to stop", [&]() -> Result<std::vector<std::string>> {
        // Pods are listed first: once they are gone, nothing is left that could make a Deployment.
        std::vector<std::string> left;
        for (const Node& pod : TRY(cluster::ListOrEmpty(
                 task, {.api_version = "v1", .kind = "Pod", .ns = namespace_name}))) {
          if (IsPodOf(pod, names)) left.push_back(cluster::DescribeWithFinalizers(pod));
        }
        std::vector<ObjectRef> present;
        for (const auto& [ref, live] :
             TRY(cluster::ReadLive(task, deployments, cluster::Detail::kMetadata))) {
          if (!cluster::IsTerminating(live)) present.push_back(ref);
          left.push_back(cluster::DescribeWithFinalizers(live));
        }
        TRY(DeleteAll(task, present));
        return left;
      });
}

Status RemoveCrds(const Task& task, std::span<const Node> crds) {
  if (crds.empty()) return {};
  Log(LogLevel::kInfo, "removing {} CRDs", crds.size());
  std::vector<ObjectRef> refs;
  for (const Node& crd : crds) {
    TRY(ReleaseObjectsOf(task, crd));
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
      for (const Node& object : TRY(ReleaseObjectsOf(task, cluster::FindObject(crds, ref)))) {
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
  if (!controllers.empty()) TRY(StopControllers(task, namespace_name, controllers));
  TRY(DeleteAll(task, others));
  return RemoveCrds(task, crds);
}

}  // namespace flux::bootstrap
