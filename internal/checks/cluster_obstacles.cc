#include "internal/checks/cluster_obstacles.h"

#include "internal/base/strings.h"
#include "internal/cluster/objects.h"
#include "internal/manifests/objects.h"

namespace flux::checks {

using document::Node;

Status CheckNothingIsTerminating(std::span<const Node> terminating) {
  if (terminating.empty()) return {};
  std::vector<std::string> names;
  for (const Node& object : terminating) names.push_back(cluster::DescribeWithFinalizers(object));
  return Refuse(
      "Parts of an earlier Flux are still being deleted",
      fmt::format("Flux's controllers would finish these deletions, and remove the workloads that "
                  "the objects hold:{}\n\nWait for them to go. To keep the workloads, remove the "
                  "finalizer finalizers.fluxcd.io from each object.",
                  Bullets(names)));
}

Result<bool> CheckRejectedUpdate(const cluster::PendingObject& object, const Node& root,
                                 const Error& rejection,
                                 const std::optional<Error>& rejection_if_new) {
  const bool is_invalid = rejection_if_new && rejection_if_new->code == ErrorCode::kInvalid;
  // A field that has yet to be handed over may clash with the field that replaces it.
  if (object.needs_hand_over && !is_invalid) return false;
  const bool is_forced = root["spec"]["force"].AsBool() ||
                         manifests::DirectivesOf(object.built).force ||
                         manifests::DirectivesOf(object.live).force;
  if (is_forced && !rejection_if_new && object.ref().kind != "Namespace") return true;
  return Refuse("The cluster cannot take an object",
                rejection.message + (rejection_if_new || is_forced
                                         ? ""
                                         : "\n\nTo have it deleted and made again, annotate it "
                                           "with kustomize.toolkit.fluxcd.io/force: enabled."));
}

}  // namespace flux::checks
