#include "internal/readiness/predict.h"

#include <algorithm>
#include <map>

#include "internal/base/context.h"
#include "internal/base/strings.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/links.h"
#include "internal/readiness/overlap.h"
#include "internal/readiness/pools.h"
#include "internal/readiness/wording.h"

namespace flux::readiness {
namespace {

using document::Node;
using kube::ObjectRef;

struct Member {
  ObjectRef ref;
  Node object;
  std::optional<size_t> creator;
  std::vector<ObjectRef> created;
};

// The Kustomizations of a repository, from the root down.
struct Tree {
  std::vector<Member> members;
  std::map<ObjectRef, size_t> index;
  std::vector<std::string> unread;

  void Add(Node object, std::optional<size_t> creator) {
    ObjectRef ref = ObjectRef::Of(object);
    if (creator) members[*creator].created.push_back(ref);
    if (!index.try_emplace(ref, members.size()).second) return;
    members.push_back({.ref = std::move(ref), .object = std::move(object), .creator = creator});
  }

  std::vector<size_t> Among(const std::vector<ObjectRef>& refs) const {
    std::vector<size_t> found;
    for (const ObjectRef& ref : refs) {
      if (const auto entry = index.find(ref); entry != index.end()) found.push_back(entry->second);
    }
    return found;
  }

  std::vector<size_t> ChildrenAwaitedBy(const Member& parent) const {
    return Among(AwaitedBy(parent.object, parent.created));
  }
};

Result<Tree> ReadTree(const Node& root, const BuildCallback& build) {
  Tree tree;
  tree.Add(root, std::nullopt);
  for (size_t i = 0; i < tree.members.size(); ++i) {
    if (IsRemote(tree.members[i].object)) continue;
    Result<std::vector<Node>> objects = build(tree.members[i].object);
    if (!objects) {
      if (IsContextEnd(objects.error())) return std::unexpected(std::move(objects).error());
      tree.unread.push_back(
          fmt::format("{}: {}", tree.members[i].ref.ToString(), OneLine(objects.error().message)));
      continue;
    }
    for (Node& object : *objects) {
      if (IsKustomization(ObjectRef::Of(object)) && !object["spec"]["suspend"].AsBool()) {
        tree.Add(std::move(object), i);
      }
    }
  }
  return tree;
}

// Each Kustomization has two events: it starts to apply, and it becomes ready.
size_t Starts(size_t member) { return 2 * member; }
size_t BecomesReady(size_t member) { return (2 * member) + 1; }
size_t MemberOf(size_t event) { return event / 2; }
bool IsStart(size_t event) { return event % 2 == 0; }

// For each event, those that must come before it.
Successors OrderOf(const Tree& tree) {
  Successors needs(2 * tree.members.size());
  for (size_t i = 0; i < tree.members.size(); ++i) {
    const Member& member = tree.members[i];
    for (const size_t dependency : tree.Among(DependenciesOf(member.object))) {
      needs[Starts(i)].push_back(BecomesReady(dependency));
    }
    if (member.creator) needs[Starts(i)].push_back(Starts(*member.creator));
    needs[BecomesReady(i)].push_back(Starts(i));
    for (const size_t child : tree.ChildrenAwaitedBy(member)) {
      needs[BecomesReady(i)].push_back(BecomesReady(child));
    }
  }
  return needs;
}

Warning DescribeCycle(const Tree& tree, const std::vector<size_t>& cycle) {
  std::vector<std::string> steps;
  bool waits = false;
  for (size_t i = 0; i < cycle.size(); ++i) {
    const size_t from = cycle[i];
    const size_t to = cycle[(i + 1) % cycle.size()];
    if (!IsStart(from) && IsStart(to)) continue;
    waits = waits || !IsStart(from);
    const std::string_view verb = !IsStart(from) ? "waits for"
                                  : IsStart(to)  ? "is created by"
                                                 : "depends on";
    steps.push_back(fmt::format("{} {} {}", tree.members[MemberOf(from)].ref.ToString(), verb,
                                tree.members[MemberOf(to)].ref.ToString()));
  }
  if (waits) {
    return {"A Kustomization depends on an ancestor that waits for it",
            fmt::format("These Kustomizations cannot become ready, however many workers Flux "
                        "has:\n\n{}\n\nRemove the dependsOn entry, or remove wait and healthChecks "
                        "from the ancestor.",
                        ListLines(steps))};
  }
  return {"Kustomizations depend on each other",
          fmt::format("These Kustomizations form a cycle, so none can become "
                      "ready:\n\n{}\n\nRemove one of the dependsOn entries.",
                      ListLines(steps))};
}

std::optional<Warning> PredictStarvation(const Tree& tree, const Successors& needs,
                                         const Pool& pool) {
  const auto served = [&](size_t i) { return pool.Serves(tree.members[i].object); };
  std::vector<ObjectRef> parents;
  std::vector<Interval> holds;
  for (size_t i = 0; i < tree.members.size(); ++i) {
    if (served(i) && std::ranges::any_of(tree.ChildrenAwaitedBy(tree.members[i]), served)) {
      parents.push_back(tree.members[i].ref);
      holds.push_back({Starts(i), BecomesReady(i)});
    }
  }
  const size_t at_once = MostAtOnce(needs, holds);
  if (at_once < pool.workers) return std::nullopt;
  return Warning{
      "Nested waits can starve Flux of workers",
      fmt::format("{} can wait for child Kustomizations at once, and {} has {}. A parent keeps its "
                  "worker while it waits, so the children may get none until a parent times "
                  "out.\n\n  Waiting parents: {}\n\n{}",
                  Count(at_once, "Kustomization"), pool.name, Count(pool.workers, "worker"),
                  ListNames(parents), CureFor(pool, at_once))};
}

}  // namespace

Result<Warnings> Predict(const Node& root, std::span<const Node> controllers,
                         const BuildCallback& build) {
  const Tree tree = TRY(ReadTree(root, build));
  const Successors needs = OrderOf(tree);
  Warnings warnings;
  for (const std::vector<size_t>& cycle : FindCycles(needs)) {
    warnings.push_back(DescribeCycle(tree, cycle));
  }
  for (const Pool& pool : PoolsOf(controllers)) {
    if (auto warning = PredictStarvation(tree, needs, pool))
      warnings.push_back(*std::move(warning));
  }
  if (!tree.unread.empty()) {
    warnings.push_back({"Part of the Kustomization tree was not read",
                        "The check for nested waits and dependency cycles does not cover what "
                        "these Kustomizations apply:\n\n" +
                            ListLines(tree.unread)});
  }
  return warnings;
}

}  // namespace flux::readiness
