#include "internal/readiness/starvation.h"

#include <algorithm>
#include <set>

#include "internal/readiness/conditions.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/links.h"
#include "internal/readiness/pods.h"
#include "internal/readiness/pools.h"
#include "internal/readiness/status.h"
#include "internal/readiness/wording.h"

namespace flux::readiness {
namespace {

using document::Node;
using kube::ObjectRef;
using Members = std::map<ObjectRef, const Node*>;

// Flux checks health every five seconds, so a sound parent has let go well before this.
constexpr Duration kConfirmation = std::chrono::seconds(15);

std::vector<ObjectRef> ChildrenOf(const Node& parent, const Members& members) {
  std::vector<ObjectRef> children = AwaitedBy(parent, InventoryOf(parent));
  std::erase_if(children, [&](const ObjectRef& child) { return !members.contains(child); });
  return children;
}

// Whether it cannot become ready without a turn, and has none.
bool NeedsWorker(const Node& kustomization) {
  return StatusOf(kustomization).state == State::kPending && !IsBeingReconciled(kustomization);
}

// Those that wait for children, and those that have not run yet and may turn out to.
size_t CountParents(const Members& members) {
  std::set<ObjectRef> children;
  size_t parents = 0;
  for (const auto& [ref, member] : members) {
    const std::vector<ObjectRef> own = ChildrenOf(*member, members);
    children.insert(own.begin(), own.end());
    parents += own.empty() ? 0 : 1;
  }
  for (const auto& [ref, member] : members) {
    const bool unknown =
        (*member)["spec"]["wait"].AsBool() && (*member)["status"]["inventory"].is_null();
    parents += unknown && !children.contains(ref) ? 1 : 0;
  }
  return parents;
}

// When the longest-running of the controller's containers started, or "" if that is not known.
std::string StartOf(const Context& context, kube::Client& client, const Pool& pool) {
  std::string earliest;
  for (const Node& pod :
       ListPods(context, client, *pool.deployment).value_or(std::vector<Node>())) {
    for (const Node& container : pod["status"]["containerStatuses"].items()) {
      const std::string& started = container["state"]["running"]["startedAt"].AsString();
      if (!started.empty() && (earliest.empty() || started < earliest)) earliest = started;
    }
  }
  return earliest;
}

Warning Describe(const Pool& pool, const std::vector<ObjectRef>& holders, const Members& members) {
  std::set<ObjectRef> found;
  for (const ObjectRef& holder : holders) {
    for (const ObjectRef& child : ChildrenOf(*members.at(holder), members)) {
      if (NeedsWorker(*members.at(child))) found.insert(child);
    }
  }
  const std::string held =
      fmt::format("{} has {}, and each is held by a Kustomization that is running health checks",
                  pool.name, Count(pool.workers, "worker"));
  if (found.empty()) {
    return {"Health checks hold all of Flux's workers",
            fmt::format("{}. No other Kustomization can be reconciled until one of those health "
                        "checks passes or times out.\n\n  Holding the workers: {}\n\n{}",
                        held, ListNames(holders), CureFor(pool, holders.size()))};
  }
  const std::vector<ObjectRef> starved(found.begin(), found.end());
  return {"Nested waits are starving Flux of workers",
          fmt::format("{}. Those Kustomizations wait for child Kustomizations that need a worker "
                      "themselves, so nothing moves until a parent times out.\n\n"
                      "  Holding the workers: {}\n  Starved: {}\n\n{}",
                      held, ListNames(holders), ListNames(starved),
                      CureFor(pool, CountParents(members)))};
}

}  // namespace

Result<std::optional<Warning>> StarvationWatch::Look(const Context& context) {
  const std::vector<Node> kustomizations = TRY(client_.List(
      context, {.api_version = std::string(kKustomizeGroup), .kind = "Kustomization"}));
  const TimePoint now = context.clock().Now();
  std::map<ObjectRef, TimePoint> holding;
  bool confirmed = false;
  for (const Node& kustomization : kustomizations) {
    if (!IsCheckingHealth(kustomization)) continue;
    const ObjectRef ref = ObjectRef::Of(kustomization);
    const TimePoint since = holding_since_.try_emplace(ref, now).first->second;
    holding.emplace(ref, since);
    confirmed = confirmed || now - since >= kConfirmation;
  }
  holding_since_ = std::move(holding);
  if (!confirmed) return std::nullopt;

  const std::vector<Node> deployments =
      TRY(client_.List(context, {.api_version = "apps/v1",
                                 .kind = "Deployment",
                                 .label_selector = "app.kubernetes.io/part-of=flux"}));
  for (const Pool& pool : PoolsOf(deployments)) {
    Members members;
    for (const Node& kustomization : kustomizations) {
      if (pool.Serves(kustomization)) members.emplace(ObjectRef::Of(kustomization), &kustomization);
    }
    std::vector<ObjectRef> holders;
    for (const auto& [ref, since] : holding_since_) {
      if (members.contains(ref) && now - since >= kConfirmation) holders.push_back(ref);
    }
    if (holders.size() < pool.workers) continue;
    // Conditions survive a restart, and the workers that wrote them do not. Kubernetes spells every
    // time in UTC at one width, so the texts compare.
    const std::string started = StartOf(context, client_, pool);
    std::erase_if(holders, [&](const ObjectRef& ref) {
      return ConditionOf(*members.at(ref), "Reconciling").since < started;
    });
    if (holders.size() >= pool.workers) return Describe(pool, holders, members);
  }
  return std::nullopt;
}

}  // namespace flux::readiness
