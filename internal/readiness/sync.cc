#include "internal/readiness/sync.h"

#include <algorithm>
#include <map>

#include "internal/base/format.h"
#include "internal/document/json.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/waiter.h"

namespace flux::readiness {
namespace {

using document::Node;
using kube::ObjectRef;

// The stages of one wait. Each polls only its own objects, in the order in which they can be ready.
class SyncWait {
 public:
  SyncWait(const Context& context, kube::Client& client, const Sync& sync)
      : context_(context), client_(client), sync_(sync) {}

  Result<Warnings> Run() {
    const Graph controllers = TRY(AwaitControllers());
    if (const Vertex* stopped = FindStopped(controllers)) {
      warnings_.push_back(
          {"Flux is not running",
           fmt::format("{} is scaled to zero, so the sync was not waited for. Flux will apply the "
                       "repository once it runs again.",
                       stopped->ref.ToString())});
      return warnings_;
    }
    const Demand fetch = sync_.source_is_current ? Demand::kRepair : Demand::kFreshAttempt;
    const Demand apply = sync_.kustomization_is_outdated ? Demand::kFreshAttempt : Demand::kRepair;
    if (!TRY(AwaitRoot(sync_.source, fetch, "Flux cannot fetch the repository",
                       &SyncWait::JudgeSource)) ||
        !TRY(AwaitRoot(sync_.kustomization, apply, "Flux cannot apply the repository",
                       &SyncWait::JudgeKustomization))) {
      return warnings_;
    }
    if (sync_.scope == SyncScope::kTree) {
      Goal goal = GoalFor({ObjectRef::Of(sync_.kustomization)}, "The cluster did not become ready");
      goal.reach = Reach::kTree;
      TRY(Await(context_, client_, goal, warnings_));
    }
    return warnings_;
  }

 private:
  using RootJudge = Result<ObjectStatus> (SyncWait::*)(const Context&, const Vertex&, bool);

  Goal GoalFor(std::vector<ObjectRef> targets, std::string_view headline) const {
    return {
        .targets = std::move(targets), .headline = std::string(headline), .polling = sync_.polling};
  }

  Result<Graph> AwaitControllers() {
    Goal goal = GoalFor({}, "Flux's controllers did not start");
    for (const Node& controller : sync_.controllers)
      goal.targets.push_back(ObjectRef::Of(controller));
    goal.demand = Demand::kRepair;
    return Await(context_, client_, goal, warnings_);
  }

  static const Vertex* FindStopped(const Graph& controllers) {
    for (const Vertex& vertex : controllers.vertices) {
      const bool essential =
          vertex.ref.name == "source-controller" || vertex.ref.name == "kustomize-controller";
      if (essential && (*vertex.object)["spec"]["replicas"].AsInt(1) == 0) return &vertex;
    }
    return nullptr;
  }

  // False if it is suspended.
  Result<bool> AwaitRoot(const Node& root, Demand demand, std::string_view headline,
                         RootJudge judge) {
    Goal goal = GoalFor({ObjectRef::Of(root)}, headline);
    goal.demand = demand;
    const Node& spec = root["spec"];
    if (spec["wait"].AsBool() || spec["healthChecks"].is_list() || spec["dependsOn"].is_list()) {
      goal.reach = Reach::kAwaited;
    }
    goal.judge = std::bind_front(judge, this);
    goal.reachable_from_here = sync_.reachable_from_here;
    const Graph graph = TRY(Await(context_, client_, goal, warnings_));
    return graph.vertices.front().status.state == State::kReady;
  }

  Result<bool> Accepts(const Context& context, const std::string& revision) {
    if (revision.empty()) return false;
    if (!answers_.contains(revision)) {
      const bool accepted = TRY(sync_.accepts(context, revision));
      answers_[revision] = accepted;
    }
    return answers_[revision];
  }

  ObjectStatus Behind(const std::string& revision) const {
    return {State::kPending,
            fmt::format("it is at revision {}, not at {}", revision, sync_.wanted)};
  }

  // Called only with a status that is newer than the change.
  Result<ObjectStatus> JudgeSource(const Context& context, const Vertex& source, bool) {
    ObjectStatus status = source.status;
    if (status.state == State::kReady) {
      const std::string& revision = (*source.object)["status"]["artifact"]["revision"].AsString();
      if (TRY(Accepts(context, revision))) return status;
      status = Behind(revision);
    }
    const Node& applied = sync_.source["spec"];
    const Node& live = (*source.object)["spec"];
    const bool kept = live["url"] == applied["url"] &&
                      std::ranges::all_of(applied["ref"].members(), [&](const Node::Member& field) {
                        return live["ref"][field.key] == field.value;
                      });
    if (kept || applied.is_null()) return status;
    return Fail(ErrorCode::kConflict,
                "The URL or ref of {} was changed after it was applied, and it now follows {}. "
                "Flux makes such a change when the revision that it last fetched has another URL "
                "or ref in its manifests. Check gotk-sync.yaml and its patches at that revision.",
                source.ref.ToString(), document::ToJson(live["ref"]));
  }

  Result<ObjectStatus> JudgeKustomization(const Context& context, const Vertex& root,
                                          bool answered) {
    const Node& object = *root.object;
    const std::string& applied = object["status"]["lastAppliedRevision"].AsString();
    if (!first_applied_) first_applied_ = applied;
    // In a busy repository it may be at work on the next commit already.
    const bool moved_on =
        IsBeingReconciled(object) && !IsUnobserved(object) &&
        (sync_.revision_is_new || object["status"]["lastAttemptedRevision"].AsString() != applied);
    if (root.status.state != State::kReady && !moved_on) return root.status;
    // The revision from before the change is not worth a question to Git.
    const bool worth_asking = answered || applied != first_applied_ || answers_.contains(applied);
    if (worth_asking && TRY(Accepts(context, applied))) return ObjectStatus{};
    return moved_on ? root.status : Behind(applied);
  }

  const Context& context_;
  kube::Client& client_;
  const Sync& sync_;
  Warnings warnings_;
  std::map<std::string, bool> answers_;
  std::optional<std::string> first_applied_;
};

}  // namespace

Result<Warnings> WaitForSync(const Context& context, kube::Client& client, const Sync& sync) {
  return SyncWait(context, client, sync).Run();
}

}  // namespace flux::readiness
