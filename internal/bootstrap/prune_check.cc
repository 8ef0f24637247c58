#include "internal/bootstrap/prune_check.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/path_build.h"
#include "internal/bootstrap/wording.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kPrunesItself = "Flux would delete itself";

// What the root applies at the tip that we commit on, under the settings that it has there.
Result<std::vector<Node>> BuildPathBefore(const Task& task, const Proposal& proposal) {
  const FluxBuild& build = proposal.before ? *proposal.before : proposal.goal.build;
  return BuildPath(task, proposal.tip.snapshot, build.source(), build.root());
}

// Terraform plans the new half of a replacement while the old half is still there, in the cluster
// and in the path.
bool MayReplaceAnotherFlux(const Request& request, const Installation& installation) {
  return request.is_plan && request.previous == nullptr && !installation.crds.empty() &&
         AppLabel(installation.crds.front(), "instance") != request.spec.namespace_name();
}

// A path that does not build stops Flux, so nothing is pruned now; but what would be, once it is
// mended, cannot be known.
Status CheckUnbuiltPath(const Task& task, const Request& request, const Installation& installation,
                        const Proposal& proposal) {
  const Goal& goal = proposal.goal;
  const std::string& cause = proposal.path_objects.error().message;
  const std::string& path = goal.build.root()["spec"]["path"].AsString();
  if (goal.followed.is_our_branch && FailedWith(proposal.path_objects, ErrorCode::kInvalid) &&
      !proposal.changes.empty() && !IsMove(installation, goal) &&
      !MayReplaceAnotherFlux(request, installation) && BuildPathBefore(task, proposal)) {
    return Refuse("The change would break the sync",
                  fmt::format("Flux builds all of {}, which builds now and would not after this "
                              "change: {}",
                              path, cause));
  }
  if (IsMove(installation, goal) && !InventoryOf(installation.root).empty()) {
    if (goal.standing == Goal::Standing::kAbsent) {
      return Refuse(
          std::string(kPrunesItself),
          fmt::format("Flux is running, and would follow {}, which holds no Flux files at "
                      "{}. Put them there first.",
                      goal.followed.ToString(), path));
    }
    if (!request.spec.allow_prune && Repoints(installation, goal)) {
      return Refuse(
          "Cannot tell what Flux would delete",
          fmt::format("Flux would move to {} at {}, which cannot be built here: {}\n\nMend "
                      "that, or set allow_prune = true to go ahead unchecked.",
                      path, goal.followed.ToString(), cause));
    }
  }
  if (goal.followed.remote && goal.standing != Goal::Standing::kAbsent) {
    task.Warn(
        "The synced path does not build",
        fmt::format("Flux builds all of {}, and is likely to fail as this did: {}", path, cause));
  }
  return {};
}

// The inventory's entries that this change, and not some earlier commit, takes out of Git.
Result<std::vector<ObjectRef>> LeavingObjects(const Task& task, const Installation& installation,
                                              const Proposal& proposal) {
  if (!installation.root["spec"]["prune"].AsBool() &&
      !proposal.goal.build.root()["spec"]["prune"].AsBool()) {
    return {};
  }
  const ObjectRefs staying = RefsOf(*proposal.path_objects);
  std::vector<ObjectRef> leaving = InventoryOf(installation.root);
  // kustomize gives a namespace to cluster-scoped kinds that it does not know; the inventory has
  // none.
  ObjectRefs staying_anywhere;
  for (ObjectRef ref : staying) {
    ref.ns.clear();
    staying_anywhere.insert(std::move(ref));
  }
  std::erase_if(leaving, [&](const ObjectRef& ref) {
    return staying.contains(ref) || staying_anywhere.contains(ref);
  });
  // With its source deleted, nothing shows what Flux followed.
  if (leaving.empty() || IsMove(installation, proposal.goal) || installation.source.is_null()) {
    return leaving;
  }
  if (!proposal.goal.followed.is_our_branch) return {};

  if (const auto before = TRY(IfItBuilds(BuildPathBefore(task, proposal)))) {
    const ObjectRefs present = RefsOf(*before);
    std::erase_if(leaving, [&](const ObjectRef& ref) { return !present.contains(ref); });
  }
  return leaving;
}

// The objects that the configuration itself put in Flux's directory, rather than someone who
// edited kustomization.yaml in Git. In a move, the same configuration may find other files.
Result<ObjectRefs> ConfiguredObjects(const Request& request, const Installation& installation,
                                     const Proposal& proposal) {
  if (request.previous == nullptr || !proposal.before || IsMove(installation, proposal.goal)) {
    return {};
  }
  const FilesSpec& former = request.previous->spec.files;
  const std::string path = TRY(PathsOf(former)).kustomization;
  const std::string in_git = TRY(ReadIfPresent(*proposal.tip.snapshot.files, path)).value_or("");
  if (FileDigest(in_git) != FileDigest(KustomizationText(former))) return {};
  return RefsOf(proposal.before->objects);
}

Result<std::vector<std::string>> ObjectsLostWithCrd(const Task& task, const ObjectRef& ref) {
  std::vector<std::string> lost;
  const Node crd = TRY(GetOrNull(task, ref));
  for (const Node& object : TRY(ListObjectsOfCrd(task, crd))) {
    lost.push_back(fmt::format("{}, with its CRD", ObjectRef::Of(object).ToString()));
  }
  return lost;
}

}  // namespace

Status CheckPruning(const Task& task, const Request& request, const Installation& installation,
                    const Proposal& proposal) {
  TRY(CheckMayMove(installation, proposal.goal));
  std::vector<ObjectRef> leaving;
  if (proposal.path_objects) {
    leaving = TRY(LeavingObjects(task, installation, proposal));
  } else {
    TRY(CheckUnbuiltPath(task, request, installation, proposal));
  }
  const ObjectRefs dropped = DroppedParts(request, installation, proposal);
  leaving.insert(leaving.end(), dropped.begin(), dropped.end());

  ObjectRefs own = RefsOf(proposal.goal.build.objects);
  own.insert(NamespaceRef(request.spec.namespace_name()));
  const ObjectRefs configured = TRY(ConfiguredObjects(request, installation, proposal));
  std::vector<std::string> lost_parts;
  std::vector<std::string> lost_workloads;
  for (const auto& [ref, live] : TRY(ReadLive(task, leaving, Detail::kMetadata))) {
    if (!manifests::DirectivesOf(live).prune) continue;
    if (own.contains(ref)) {
      lost_parts.push_back(ref.ToString());
    } else if (kube::IsCrd(live)) {
      for (std::string& lost : TRY(ObjectsLostWithCrd(task, ref))) {
        lost_workloads.push_back(std::move(lost));
      }
    } else if (!IsPartOfInstance(live, request.spec.namespace_name()) &&
               !configured.contains(ref)) {
      lost_workloads.push_back(ref.ToString());
    }
  }

  const Goal& goal = proposal.goal;
  const std::string place = fmt::format("{} at {}", goal.build.root()["spec"]["path"].AsString(),
                                        goal.followed.ToString());
  if (!lost_parts.empty()) {
    return Refuse(std::string(kPrunesItself),
                  fmt::format("Flux prunes what leaves Git, and {} would no longer hold:{}\n\nMake "
                              "sure that this path includes Flux's own directory, whole.",
                              place, Bullets(lost_parts)));
  }
  if (lost_workloads.empty()) return {};
  const std::string list =
      fmt::format("Flux prunes what leaves Git, and {} would no longer hold:{}", place,
                  Bullets(lost_workloads));
  if (request.spec.allow_prune) {
    task.Warn("Flux will delete objects", list);
    return {};
  }
  return Refuse("The change would delete objects",
                list + "\n\nPut them there first, or set allow_prune = true to let them go.");
}

}  // namespace flux::bootstrap
