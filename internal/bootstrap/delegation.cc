#include "internal/bootstrap/delegation.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/hold.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/status.h"
#include "internal/readiness/wait.h"

namespace flux::bootstrap {
namespace {

using readiness::Round;

// A controller that has begun nothing by then is busy elsewhere, or does not watch the object.
constexpr Duration kPatience = std::chrono::seconds(10);
// source-controller's default timeout for a clone.
constexpr Duration kLongestFetch = std::chrono::seconds(60);
constexpr Duration kTimeToStart = std::chrono::milliseconds(250);

// Someone else's later request, such as a webhook's, stands in for ours.
bool HasAnswered(const Node& object) {
  const Node& handled = object["status"]["lastHandledReconcileAt"];
  return !handled.is_null() &&
         handled == object["metadata"]["annotations"]["reconcile.fluxcd.io/requestedAt"];
}

// Asks Git about each revision once.
class Revisions {
 public:
  Revisions(const Task& task, const Goal& goal) : task_(task), goal_(goal) {}

  Result<bool> Accepts(const Node& revision) {
    const std::string& text = revision.AsString();
    if (text.empty()) return false;
    if (!answers_.contains(text))
      answers_.emplace(text, TRY(goal_.followed.Accepts(task_.context, text)));
    return answers_.at(text);
  }

 private:
  const Task& task_;
  const Goal& goal_;
  std::map<std::string, bool> answers_;
};

class ApplyWait {
 public:
  ApplyWait(const Task& task, const Goal& goal, std::vector<PendingObject> objects,
            bool was_triggered)
      : task_(task),
        goal_(goal),
        revisions_(task, goal),
        left_(std::move(objects)),
        began_(task.context.clock().Now()),
        ask_at_(was_triggered ? began_ + kTimeToStart : began_) {}

  Result<std::vector<PendingObject>> Run() {
    TRY(readiness::Poll(task_.context, task_.environment.polling, [this] { return Look(); }));
    return std::move(left_);
  }

 private:
  Result<Round> Look() {
    const ObjectRef ref = cluster::RootRef(goal_.build.namespace_name);
    const Node root = TRY(cluster::GetOrNull(task_, ref));
    const TimePoint now = task_.context.clock().Now();
    const bool is_over = root.is_null() || root["spec"]["suspend"].AsBool() ||
                         readiness::IsCheckingHealth(root) ||
                         (has_asked_ && HasAnswered(root) && !IsWriting(root)) ||
                         now - began_ >= (IsWriting(root) ? kLongestWrite : kPatience);
    TRY(DropApplied(root));
    if (is_over || left_.empty()) return Round();

    if (!has_asked_ && !IsWriting(root) && now >= ask_at_) {
      TRY(readiness::RequestReconcile(task_.context, task_.cluster(), ref));
      has_asked_ = true;
    }
    const std::string& version = root["metadata"]["resourceVersion"].AsString();
    return Round{fmt::format("{} to apply {}", ref.ToString(), left_.front().ref().ToString()),
                 std::exchange(root_version_, version) != version};
  }

  static bool ShowsChange(const PendingObject& object) {
    return object.is_created() || !object.fields.empty();
  }

  // For the changes that no comparison shows, the root's word has to do.
  Status DropByStatus(const Node& root) {
    if (std::ranges::all_of(left_, ShowsChange)) return {};
    const bool is_checking = readiness::IsCheckingHealth(root);
    if (!is_checking && readiness::StatusOf(root).state != readiness::State::kReady) return {};
    if (!TRY(revisions_.Accepts(
            root["status"][is_checking ? "lastAttemptedRevision" : "lastAppliedRevision"])))
      return {};
    const std::vector<ObjectRef> inventory = cluster::InventoryOf(root);
    std::erase_if(left_, [&](const PendingObject& object) {
      return !ShowsChange(object) && std::ranges::count(inventory, object.ref()) > 0;
    });
    return {};
  }

  Status DropApplied(const Node& root) {
    TRY(DropByStatus(root));
    FluxBuild shown;
    for (const PendingObject& object : left_) {
      if (ShowsChange(object)) shown.objects.push_back(object.built);
    }
    const LiveObjects live = TRY(ReadLiveCounterparts(task_, shown, {}));
    std::vector<Counterparts> changed;
    for (PendingObject& object : left_) {
      const Node& found = cluster::FindObject(live, object.ref());
      if (found.is_null() || !WasWritten(object.live, found)) continue;
      object.must_be_replaced &= found["metadata"]["uid"] == object.live["metadata"]["uid"];
      object.live = found;
      changed.push_back({&object.built, &object.live});
    }
    const std::vector<cluster::Comparison> compared =
        TRY(CompareAll(task_, changed, goal_.build.root()));
    ObjectRefs applied;
    for (size_t i = 0; i < changed.size(); ++i) {
      if (compared[i].fields.empty()) applied.insert(ObjectRef::Of(*changed[i].built));
    }
    std::erase_if(left_,
                  [&](const PendingObject& object) { return applied.contains(object.ref()); });
    return {};
  }

  // A new status alone is not worth another dry run.
  static bool WasWritten(const Node& before, const Node& after) {
    const bool has_generation = !after["metadata"]["generation"].is_null();
    return std::ranges::any_of(
        std::array{"uid", "labels", "annotations",
                   has_generation ? "generation" : "resourceVersion"},
        [&](const char* key) { return before["metadata"][key] != after["metadata"][key]; });
  }

  const Task& task_;
  const Goal& goal_;
  Revisions revisions_;
  std::vector<PendingObject> left_;
  const TimePoint began_;
  const TimePoint ask_at_;
  bool has_asked_ = false;
  std::string root_version_;
};

}  // namespace

Result<Fetch> TryFetch(const Task& task, const Goal& goal, const Node& live_source) {
  const ObjectRef ref = ObjectRef::Of(live_source);
  Log(LogLevel::kInfo, "asking {} to fetch", ref.ToString());
  TRY(readiness::RequestReconcile(task.context, task.cluster(), ref));
  const bool was_ready = readiness::StatusOf(live_source).state != readiness::State::kFailing;
  const TimePoint began = task.context.clock().Now();
  Fetch outcome = Fetch::kUnanswered;
  TRY(readiness::Poll(task.context, task.environment.polling, [&]() -> Result<Round> {
    const Node source = TRY(task.cluster().Get(task.context, ref));
    const bool is_fetching = readiness::IsBeingReconciled(source);
    const readiness::State state = readiness::StatusOf(source).state;
    if (HasAnswered(source) && state != readiness::State::kPending) {
      const bool has_it =
          state == readiness::State::kReady &&
          TRY(Revisions(task, goal).Accepts(source["status"]["artifact"]["revision"]));
      outcome = has_it ? Fetch::kDone : Fetch::kFailed;
      return Round();
    }
    if (task.context.clock().Now() - began >=
        (is_fetching && was_ready ? kLongestFetch : kPatience))
      return Round();
    return Round{ref.ToString() + " to fetch"};
  }));
  return outcome;
}

Result<std::vector<PendingObject>> LetFluxApply(const Task& task, const Goal& goal,
                                                std::vector<PendingObject> objects,
                                                bool was_triggered) {
  if (objects.empty()) return objects;
  Log(LogLevel::kInfo, "waiting for Flux to apply {} objects", objects.size());
  return ApplyWait(task, goal, std::move(objects), was_triggered).Run();
}

}  // namespace flux::bootstrap
