#include "internal/readiness/wait.h"

#include <algorithm>

#include "internal/readiness/kinds.h"
#include "internal/readiness/links.h"
#include "internal/readiness/waiter.h"

namespace flux::readiness {
namespace {

using kube::ObjectRef;

Goal GoalFor(std::span<const ObjectRef> targets, const WaitOptions& options) {
  Goal goal{.targets = {targets.begin(), targets.end()},
            .reach = options.transitive ? Reach::kTree : Reach::kAwaited,
            .headline = "Objects did not become ready",
            .polling = options.polling,
            .progress = options.progress};
  goal.reachable_from_here = options.reachable_from_here;
  return goal;
}

// The targets, and with `with_source` their sources, in groups that each read only from earlier
// ones: a repository, then its HelmChart, then the HelmRelease.
Result<std::vector<std::vector<ObjectRef>>> ReconcileOrder(const Context& context,
                                                           kube::Client& client,
                                                           std::span<const ObjectRef> targets,
                                                           bool with_source) {
  Surveyor surveyor(client, [](const Context&, const Vertex& vertex) { return vertex.status; });
  const Graph graph =
      TRY(surveyor.Survey(context, targets, with_source ? Reach::kSources : Reach::kTargets));
  std::vector<std::vector<ObjectRef>> groups(3);
  for (const Vertex& vertex : graph.vertices) {
    if (vertex.object == nullptr && vertex.is_target()) {
      return Fail(ErrorCode::kNotFound, "{} cannot be reconciled: {}", vertex.ref.ToString(),
                  vertex.status.message);
    }
    if (!IsFlux(vertex.ref)) {
      return Fail(ErrorCode::kInvalid, "{} cannot be reconciled: it is not one of Flux's kinds",
                  vertex.ref.ToString());
    }
    if (vertex.object == nullptr || !HasReconciler(*vertex.object)) continue;
    groups[!IsSource(vertex.ref) ? 2 : SourceOf(*vertex.object) ? 1 : 0].push_back(vertex.ref);
  }
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  return groups;
}

}  // namespace

Result<Warnings> WaitUntilReady(const Context& context, kube::Client& client,
                                std::span<const ObjectRef> targets, const WaitOptions& options) {
  Warnings warnings;
  TRY(Await(context, client, GoalFor(targets, options), warnings));
  return warnings;
}

Result<Warnings> Reconcile(const Context& context, kube::Client& client,
                           std::span<const ObjectRef> targets, bool with_source,
                           const WaitOptions& options) {
  constexpr std::string_view kHeadline = "Flux did not reconcile the objects";
  const auto groups =
      TRY(WithSummary(kHeadline, ReconcileOrder(context, client, targets, with_source)));
  Warnings warnings;
  for (const std::vector<ObjectRef>& group : groups) {
    Goal goal = GoalFor(group, options);
    goal.demand = Demand::kFreshAttempt;
    goal.headline = kHeadline;
    if (&group != &groups.back()) goal.reach = Reach::kSources;
    TRY(Await(context, client, goal, warnings));
  }
  return warnings;
}

}  // namespace flux::readiness
