#include "internal/readiness/waiter.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/cycles.h"
#include "internal/readiness/diagnosis.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/pods.h"
#include "internal/readiness/starvation.h"
#include "internal/readiness/wording.h"

namespace flux::readiness {
namespace {

using std::chrono::seconds;

// A wait that ends sooner spends no request on pods or workers.
constexpr Duration kInspectionInterval = seconds(3);
constexpr Duration kProgressInterval = seconds(1);
constexpr Duration kDiagnosisTime = seconds(5);
// No pod is created, scheduled, started and probed in less.
constexpr Duration kQuickestPodStart = std::chrono::milliseconds(150);

bool HasPodsToCreate(const Vertex& vertex) {
  if (!vertex.blocks || !vertex.object || !kube::IsKind(*vertex.object, "apps", "Deployment")) {
    return false;
  }
  const document::Node& object = *vertex.object;
  return object["status"]["updatedReplicas"].AsInt() < object["spec"]["replicas"].AsInt(1);
}

// Objects that Flux will not make Ready until the next of them is, in order.
std::vector<size_t> FindDeadlock(const Graph& graph) {
  Successors needs(graph.vertices.size());
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    const Vertex& vertex = graph.vertices[i];
    if (!vertex.blocks || !vertex.settled || vertex.object == nullptr) continue;
    const Condition ready = ConditionOf(*vertex.object, "Ready");
    const bool checking = IsCheckingHealth(*vertex.object) || ready.reason == "HealthCheckFailed";
    for (const Edge& edge : vertex.edges) {
      if (edge.relation == Relation::kDependency
              ? ready.reason == "DependencyNotReady"
              : edge.relation == Relation::kAwaited && checking) {
        needs[i].push_back(edge.to);
      }
    }
  }
  std::vector<std::vector<size_t>> cycles = FindCycles(needs);
  return cycles.empty() ? std::vector<size_t>() : std::move(cycles.front());
}

class Waiter {
 public:
  Waiter(const Context& context, kube::Client& client, const Goal& goal)
      : context_(context),
        client_(client),
        goal_(goal),
        attempts_(client, goal.demand),
        surveyor_(client, std::bind_front(&Waiter::JudgeTarget, this)),
        pods_(client, goal.demand == Demand::kRepair),
        workers_(client),
        next_inspection_(context.clock().Now() + kInspectionInterval) {}

  Result<Graph> Run(Warnings& warnings) {
    Status status = Poll(context_, goal_.polling, [this] { return Look(); });
    if (!status) return std::unexpected(Explained(std::move(status).error()));
    std::vector<std::string> skipped;
    for (const Vertex& vertex : graph_.vertices) {
      if (!vertex.required || vertex.status.state != State::kSuspended) continue;
      skipped.push_back(
          fmt::format("{}: {}", vertex.ref.ToString(), OneLine(vertex.status.message)));
    }
    if (!skipped.empty())
      warnings.push_back({"Some objects were not waited for", ListLines(skipped)});
    if (starvation_) warnings.push_back(*starvation_);
    return std::move(graph_);
  }

 private:
  Result<ObjectStatus> JudgeTarget(const Context& context, const Vertex& vertex) {
    const bool answered = attempts_.WasAnswered(vertex);
    if (goal_.demand == Demand::kFreshAttempt && !answered) {
      return ObjectStatus{
          State::kPending,
          fmt::format("Flux has not yet answered the request to reconcile it{}",
                      vertex.is_blocked() ? fmt::format(" ({})", vertex.status.message) : "")};
    }
    return goal_.judge ? goal_.judge(context, vertex, answered) : vertex.status;
  }

  Result<Round> Look() {
    const TimePoint began = context_.clock().Now();
    if (began < next_useful_look_) return Round{.missing = Awaited()};
    graph_ = TRY(surveyor_.Survey(context_, goal_.targets, goal_.reach));
    if (std::ranges::any_of(graph_.vertices, HasPodsToCreate)) {
      next_useful_look_ = began + kQuickestPodStart;
    }
    size_t required = 0;
    size_t done = 0;
    for (const Vertex& vertex : graph_.vertices) {
      required += vertex.required ? 1 : 0;
      done += vertex.required && !vertex.is_blocked() ? 1 : 0;
    }
    if (done == required) {
      // Kinds are read one after another, so an owner may have changed an object that was read
      // before it. A second look settles that.
      if (goal_.reach != Reach::kTree || std::exchange(was_ready_, true)) return Round{};
      return Round{.missing = Awaited(), .progressed = true};
    }
    was_ready_ = false;
    Report(done, required);

    const Attempts::Outcome outcome = TRY(attempts_.Advance(context_, graph_));
    if (outcome.hopeless)
      return GiveUp(*outcome.hopeless, "has failed, and waiting longer will not help");
    if (context_.clock().Now() >= next_inspection_) TRY(Inspect());
    const bool advanced = done > most_done_;
    most_done_ = std::max(most_done_, done);
    return Round{.missing = Awaited(), .progressed = advanced || outcome.asked_anew};
  }

  // Looks for what no single status shows. A user may lack the rights, so failures are ignored.
  Status Inspect() {
    next_inspection_ = context_.clock().Now() + kInspectionInterval;
    if (const auto found = pods_.Look(context_, graph_).value_or(std::nullopt)) {
      return GiveUp(found->vertex, found->problem);
    }

    const std::vector<size_t> cycle = FindDeadlock(graph_);
    std::vector<std::string> names;
    for (const size_t i : cycle) names.push_back(graph_.vertices[i].ref.ToString());
    if (!cycle.empty() && names == deadlock_) {
      culprits_ = cycle;
      return Fail(ErrorCode::kFailed,
                  "These objects wait for each other, so none can become ready: {} -> {}",
                  Join(names, " -> "), names.front());
    }
    deadlock_ = std::move(names);

    const bool needs_workers = std::ranges::any_of(graph_.vertices, [](const Vertex& vertex) {
      return vertex.blocks && IsKustomization(vertex.ref);
    });
    if (!needs_workers) return {};
    // Such a cluster recovers as the parents time out, so the wait goes on.
    if (auto found = workers_.Look(context_).value_or(std::nullopt)) {
      if (!starvation_ || starvation_->summary != found->summary) {
        Tell(LogLevel::kWarn, fmt::format("{}. {}", found->summary, found->detail));
        starvation_ = std::move(found);
      }
    }
    return {};
  }

  std::unexpected<Error> GiveUp(size_t culprit, std::string_view why) {
    culprits_ = {culprit};
    return Fail(ErrorCode::kFailed, "{} {}", graph_.vertices[culprit].ref.ToString(), why);
  }

  std::string Awaited() const {
    const std::string subject = goal_.targets.size() == 1 ? goal_.targets.front().ToString()
                                                          : Count(goal_.targets.size(), "object");
    return subject + (goal_.reach == Reach::kTree ? ", transitively" : "");
  }

  void Tell(LogLevel level, const std::string& line) const {
    Log(level, "{}", line);
    if (goal_.progress) goal_.progress(line);
  }

  void Report(size_t done, size_t required) {
    if (context_.clock().Now() < next_report_) return;
    const Vertex& leaf = graph_.vertices[BlockingLeaves(graph_).front()];
    std::string line = fmt::format("{} of {} ready; waiting for {}: {}", done, required,
                                   leaf.ref.ToString(), OneLine(leaf.status.message));
    if (line == last_report_) return;
    Tell(LogLevel::kInfo, line);
    last_report_ = std::move(line);
    next_report_ = context_.clock().Now() + kProgressInterval;
  }

  Error Explained(Error error) {
    if (error.summary.empty()) error.summary = goal_.headline;
    if (!IsContextEnd(error) && culprits_.empty()) return error;
    // Once cancelled, this context fails every request at once, and the last round has to do.
    const Context grace = context_.WithGrace(kDiagnosisTime);

    const std::vector<size_t> leaves = culprits_.empty() ? BlockingLeaves(graph_) : culprits_;
    if (!leaves.empty()) {
      error.message +=
          ":\n\n" + Diagnose(grace, client_, graph_, leaves, goal_.reachable_from_here);
    }
    if (starvation_) {
      error.message += fmt::format("\n\n{}. {}", starvation_->summary, starvation_->detail);
    }
    return error;
  }

  const Context& context_;
  kube::Client& client_;
  const Goal& goal_;
  Attempts attempts_;
  Surveyor surveyor_;
  PodWatch pods_;
  StarvationWatch workers_;

  Graph graph_;
  size_t most_done_ = 0;
  bool was_ready_ = false;
  TimePoint next_useful_look_;
  TimePoint next_inspection_;
  TimePoint next_report_;
  std::string last_report_;
  std::vector<std::string> deadlock_;  // as the previous inspection saw it
  std::optional<Warning> starvation_;
  std::vector<size_t> culprits_;  // what ended the wait early
};

}  // namespace

Result<Graph> Await(const Context& context, kube::Client& client, const Goal& goal,
                    Warnings& warnings) {
  return Waiter(context, client, goal).Run(warnings);
}

}  // namespace flux::readiness
