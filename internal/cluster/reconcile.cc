#include "internal/cluster/reconcile.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "internal/base/background.h"
#include "internal/base/clock.h"
#include "internal/base/log.h"
#include "internal/cluster/comparison.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/suspension.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/poller.h"
#include "internal/readiness/status.h"
#include "internal/readiness/wait.h"

namespace flux::cluster {
namespace {

using readiness::Round;

// A controller that has begun nothing by then is busy elsewhere, or does not watch the object.
constexpr Duration kPatience = std::chrono::seconds(10);

// source-controller's default timeout for a clone.
constexpr Duration kLongestFetch = std::chrono::seconds(60);

constexpr Duration kTimeToStart = std::chrono::milliseconds(250);

// Whether Flux has handled the latest reconcile request, which may be a later one than the
// provider's, such as a webhook's.
bool HasAnswered(const Node& object) {
  const Node& handled = object["status"]["lastHandledReconcileAt"];
  return !handled.is_null() &&
         handled == object["metadata"]["annotations"]["reconcile.fluxcd.io/requestedAt"];
}

// Remembers the answer for each revision, since finding it may need Git.
class Revisions {
 public:
  explicit Revisions(const AcceptsRevision& accepts) : accepts_(accepts) {}

  Result<bool> Accepts(const Node& revision) {
    const std::string& text = revision.AsString();
    if (text.empty()) return false;
    if (!answers_.contains(text)) answers_.emplace(text, TRY(accepts_(text)));
    return answers_.at(text);
  }

 private:
  const AcceptsRevision& accepts_;
  std::map<std::string, bool> answers_;
};

class ApplyWait {
 public:
  ApplyWait(const Connection& cluster, const Node& built_root, const AcceptsRevision& accepts,
            std::vector<PendingObject> objects, bool was_triggered)
      : cluster_(cluster),
        built_root_(built_root),
        revisions_(accepts),
        left_(std::move(objects)),
        began_(cluster.context.clock().Now()),
        ask_at_(was_triggered ? began_ + kTimeToStart : began_) {}

  Result<std::vector<PendingObject>> Run() {
    TRY(readiness::Poll(cluster_.context, cluster_.polling, [this] { return Look(); }));
    return std::move(left_);
  }

 private:
  Result<Round> Look() {
    const ObjectRef ref = ObjectRef::Of(built_root_);
    Background<Node> live_root(cluster_.context, [&](const Context& context) {
      return GetOrNull(cluster_.Under(context), ref);
    });
    TRY(DropApplied());
    const Node root = TRY(live_root.Await());
    const TimePoint now = cluster_.context.clock().Now();
    const bool is_over = root.is_null() || root["spec"]["suspend"].AsBool() ||
                         readiness::IsCheckingHealth(root) ||
                         (has_asked_ && HasAnswered(root) && !IsWriting(root)) ||
                         now - began_ >= (IsWriting(root) ? kLongestWrite : kPatience);
    TRY(DropByStatus(root));
    // Flux may have applied an object after it was read, and finished before the root was read.
    if (is_over) TRY(DropApplied());
    if (is_over || left_.empty()) return Round();

    if (!has_asked_ && !IsWriting(root) && now >= ask_at_) {
      TRY(readiness::RequestReconcile(cluster_.context, cluster_.client, ref));
      has_asked_ = true;
    }
    const std::string& version = root["metadata"]["resourceVersion"].AsString();
    return Round{fmt::format("{} to apply {}", ref.ToString(), left_.front().ref().ToString()),
                 std::exchange(root_version_, version) != version};
  }

  // A change that no comparison shows counts as applied once the root's status says so.
  Status DropByStatus(const Node& root) {
    if (std::ranges::all_of(left_, &PendingObject::has_visible_change)) return {};
    const bool is_checking = readiness::IsCheckingHealth(root);
    if (!is_checking && readiness::StatusOf(root).state != readiness::State::kReady) return {};
    if (!TRY(revisions_.Accepts(
            root["status"][is_checking ? "lastAttemptedRevision" : "lastAppliedRevision"])))
      return {};
    const std::vector<ObjectRef> inventory = InventoryOf(root);
    std::erase_if(left_, [&](const PendingObject& object) {
      return !object.has_visible_change() && std::ranges::count(inventory, object.ref()) > 0;
    });
    return {};
  }

  Status DropApplied() {
    std::vector<Node> shown;
    for (const PendingObject& object : left_) {
      if (object.has_visible_change()) shown.push_back(object.built);
    }
    const LiveObjects live = TRY(ReadLiveCounterparts(cluster_, shown, {}));
    std::vector<Counterparts> changed;
    for (PendingObject& object : left_) {
      const Node& found = FindObject(live, object.ref());
      if (found.is_null() || !WasWritten(object.live, found)) continue;
      object.must_be_replaced &= found["metadata"]["uid"] == object.live["metadata"]["uid"];
      object.live = found;
      changed.push_back({&object.built, &object.live});
    }
    const std::vector<Comparison> compared = TRY(CompareAll(cluster_, changed, built_root_));
    ObjectRefs applied;
    for (size_t i = 0; i < changed.size(); ++i) {
      if (compared[i].fields.empty()) applied.insert(ObjectRef::Of(*changed[i].built));
    }
    std::erase_if(left_,
                  [&](const PendingObject& object) { return applied.contains(object.ref()); });
    return {};
  }

  // A change of status alone does not count, since it is not worth another dry run.
  static bool WasWritten(const Node& before, const Node& after) {
    const bool has_generation = !after["metadata"]["generation"].is_null();
    return std::ranges::any_of(
        std::array{"uid", "labels", "annotations",
                   has_generation ? "generation" : "resourceVersion"},
        [&](const char* key) { return before["metadata"][key] != after["metadata"][key]; });
  }

  const Connection& cluster_;
  const Node& built_root_;
  Revisions revisions_;
  std::vector<PendingObject> left_;
  const TimePoint began_;
  const TimePoint ask_at_;
  bool has_asked_ = false;
  std::string root_version_;
};

}  // namespace

Result<FetchOutcome> TryFetch(const Connection& cluster, const Node& live_source,
                              const AcceptsRevision& accepts) {
  const ObjectRef ref = ObjectRef::Of(live_source);
  Log(LogLevel::kInfo, "asking {} to fetch", ref.ToString());
  TRY(readiness::RequestReconcile(cluster.context, cluster.client, ref));
  const bool was_ready = readiness::StatusOf(live_source).state != readiness::State::kFailing;
  const TimePoint began = cluster.context.clock().Now();
  FetchOutcome outcome = FetchOutcome::kUnanswered;
  TRY(readiness::Poll(cluster.context, cluster.polling, [&]() -> Result<Round> {
    const Node source = TRY(cluster.client.Get(cluster.context, ref));
    const bool is_fetching = readiness::IsBeingReconciled(source);
    const readiness::State state = readiness::StatusOf(source).state;
    if (HasAnswered(source) && state != readiness::State::kPending) {
      const bool has_it = state == readiness::State::kReady &&
                          TRY(Revisions(accepts).Accepts(source["status"]["artifact"]["revision"]));
      outcome = has_it ? FetchOutcome::kDone : FetchOutcome::kFailed;
      return Round();
    }
    if (cluster.context.clock().Now() - began >=
        (is_fetching && was_ready ? kLongestFetch : kPatience))
      return Round();
    return Round{ref.ToString() + " to fetch"};
  }));
  return outcome;
}

Result<std::vector<PendingObject>> LetFluxApply(const Connection& cluster, const Node& built_root,
                                                const AcceptsRevision& accepts,
                                                std::vector<PendingObject> objects,
                                                bool was_triggered) {
  if (objects.empty()) return objects;
  Log(LogLevel::kInfo, "waiting for Flux to apply {} objects", objects.size());
  return ApplyWait(cluster, built_root, accepts, std::move(objects), was_triggered).Run();
}

}  // namespace flux::cluster
