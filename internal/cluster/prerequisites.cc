#include "internal/cluster/prerequisites.h"

#include "internal/base/log.h"
#include "internal/kube/staged_apply.h"
#include "internal/readiness/wait.h"

namespace flux::cluster {
namespace {

constexpr const char* kPrerequisiteAnnotation = "terraform-provider-flux/prerequisite";

// The provider writes as kustomize-controller, so that a Kustomization which later takes an object
// over can remove any of its fields.
Status Create(const Connection& cluster, std::vector<Node> objects) {
  for (Node& object : objects)
    object.Ensure({"metadata", "annotations", kPrerequisiteAnnotation}) = "true";
  TRY(kube::ApplyInStages(cluster.context, cluster.client, objects,
                          [](const Node& /*object*/) { return kKustomizeController; }));
  return {};
}

Status CreateOnceServed(const Connection& cluster, std::vector<Node> left) {
  return readiness::Poll(cluster.context, cluster.polling, [&]() -> Result<readiness::Round> {
    std::vector<Node> served;
    for (Node& object : std::exchange(left, {})) {
      const ObjectRef ref = ObjectRef::Of(object);
      const Result<kube::Resource> resource =
          cluster.client.Resolve(cluster.context, ref.api_version, ref.kind);
      if (!FailedWith(resource, ErrorCode::kNotFound)) TRY(resource);
      (resource ? served : left).push_back(std::move(object));
    }
    TRY(Create(cluster, std::move(served)));
    if (left.empty()) return readiness::Round();
    const ObjectRef ref = ObjectRef::Of(left.front());
    return readiness::Round{fmt::format("the cluster to serve {} for the prerequisite {}",
                                        ref.api_version, ref.ToString())};
  });
}

}  // namespace

bool WasCreatedAsPrerequisite(const Node& live) {
  return !live["metadata"]["annotations"][kPrerequisiteAnnotation].is_null();
}

Status ApplyPrerequisites(const Connection& cluster, const PrerequisiteStage& stage) {
  if (stage.awaited.empty()) return {};
  Log(LogLevel::kInfo, "creating {} prerequisites, and waiting for {}", stage.absent.size(),
      stage.awaited.size());
  TRY(WithSummary("Cannot create a prerequisite", CreateOnceServed(cluster, stage.absent)));
  Result<Warnings> waited =
      readiness::WaitUntilReady(cluster.context, cluster.client, stage.awaited,
                                {.polling = cluster.polling, .transitive = false});
  if (!waited) waited.error().summary = "A prerequisite is not ready";
  cluster.warnings.Add(TRY(std::move(waited)));
  return {};
}

}  // namespace flux::cluster
