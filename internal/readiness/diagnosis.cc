#include "internal/readiness/diagnosis.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/failures.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/pods.h"
#include "internal/readiness/wording.h"

namespace flux::readiness {
namespace {

using document::Node;
using Lines = std::vector<std::string>;

constexpr size_t kMostLeaves = 10;
constexpr size_t kMostDetails = 3;  // of each sort, for each leaf
constexpr size_t kPathEnds = 5;     // steps shown at each end of a long path
constexpr size_t kGap = SIZE_MAX;   // stands for the steps between them

void AddPods(const Context& context, kube::Client& client, const Vertex& leaf, Lines& lines) {
  std::vector<Node> pods;
  if (IsWorkload(leaf.ref)) pods = ListPods(context, client, *leaf.object).value_or(pods);
  if (kube::IsKind(*leaf.object, "", "Pod")) pods.push_back(*leaf.object);
  size_t shown = 0;
  for (const Node& pod : pods) {
    const Lines problems = ProblemsOf(pod);
    if (problems.empty() || shown++ >= kMostDetails) continue;
    lines.push_back(
        fmt::format("pod {}: {}", pod["metadata"]["name"].AsString(), Join(problems, "; ")));
  }
}

std::string_view TimeOf(const Node& event) {
  for (const Node* time :
       {&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]}) {
    if (time->is_string()) return time->AsString();
  }
  return event["metadata"]["creationTimestamp"].AsString();
}

void AddEvents(const Context& context, kube::Client& client, const Vertex& leaf, Lines& lines) {
  const std::string selector =
      fmt::format("involvedObject.kind={},involvedObject.name={}", leaf.ref.kind, leaf.ref.name);
  const auto events = client.List(
      context,
      {.api_version = "v1", .kind = "Event", .ns = leaf.ref.ns, .field_selector = selector});
  if (!events) return;
  std::vector<const Node*> recent;
  for (const Node& event : *events) recent.push_back(&event);
  std::ranges::sort(recent, std::greater(), [](const Node* event) { return TimeOf(*event); });
  recent.resize(std::min(recent.size(), kMostDetails));
  for (const Node* event : recent) {
    const int64_t count = (*event)["count"].AsInt();
    lines.push_back(fmt::format("event at {}{}: {}: {}", TimeOf(*event),
                                count > 1 ? fmt::format(" ({} times)", count) : "",
                                (*event)["reason"].AsString(), (*event)["message"].AsString()));
  }
}

void AddAttempts(const Vertex& leaf, Lines& lines) {
  const Node& status = (*leaf.object)["status"];
  const std::span history(status["history"].items());
  for (const Node& attempt : history.first(std::min(history.size(), kMostDetails))) {
    if (IsKustomization(leaf.ref)) {
      lines.push_back(fmt::format(
          "attempt at {}: {} after {}, revision {}", attempt["lastReconciled"].text(),
          attempt["lastReconciledStatus"].text(), attempt["lastReconciledDuration"].text(),
          attempt["metadata"]["revision"].text()));
    } else if (attempt["chartVersion"].is_string()) {
      lines.push_back(fmt::format("release at {}: {}, chart {}", attempt["lastDeployed"].text(),
                                  attempt["status"].text(), attempt["chartVersion"].text()));
    }
  }
  if (history.empty() && status["lastAttemptedRevision"].is_string()) {
    lines.push_back("last attempt: revision " + status["lastAttemptedRevision"].text());
  }
}

// Empty unless the leaf is a source that is failing to fetch, or taking its time.
std::string WhichSide(const Vertex& leaf, bool reachable_from_here) {
  if (!IsSource(leaf.ref) || !(*leaf.object)["spec"]["url"].is_string()) return "";
  const Condition ready = ConditionOf(*leaf.object, "Ready");
  const Condition failure = ready.is_false() ? ready : ConditionOf(*leaf.object, "FetchFailed");
  const Cause cause = CauseOf(failure.reason, failure.message);
  const std::string_view here =
      reachable_from_here && leaf.is_target()
          ? "The machine running Terraform can read this repository; it is the cluster that"
          : "This error comes from the cluster, which";
  if (cause == Cause::kCredentials || cause == Cause::kMissingInput) {
    const Node& spec = (*leaf.object)["spec"];
    const std::string& proxy = spec["proxySecretRef"]["name"].AsString();
    const bool names_proxy = !proxy.empty() && failure.message.contains(leaf.ref.ns + "/" + proxy);
    const std::string& secret = names_proxy ? proxy : spec["secretRef"]["name"].AsString();
    return fmt::format("{} cannot authenticate. {}", here,
                       secret.empty() ? leaf.ref.ToString() + " has no spec.secretRef."
                                      : fmt::format("Check Secret {}/{}.", leaf.ref.ns, secret));
  }
  // A source that has an artifact has had an answer, and may only be slow.
  const bool never_fetched = failure.status.empty() && IsBeingReconciled(*leaf.object) &&
                             (*leaf.object)["status"]["artifact"].is_null();
  if (cause == Cause::kNetwork || never_fetched) {
    return fmt::format(
        "{} gets no answer from the server of {}. Check the cluster's DNS, egress "
        "rules and proxy settings.",
        here, leaf.ref.ToString());
  }
  return "";
}

std::vector<size_t> PathTo(const Graph& graph, size_t leaf) {
  std::vector<size_t> path = {leaf};
  while (const auto& parent = graph.vertices[path.back()].parent) path.push_back(parent->to);
  std::ranges::reverse(path);
  if (path.size() > (2 * kPathEnds) + 1) {
    *path.erase(path.begin() + kPathEnds, path.end() - kPathEnds - 1) = kGap;
  }
  return path;
}

std::string_view Verb(Relation relation) {
  switch (relation) {
    case Relation::kSource:
      return "reads ";
    case Relation::kDependency:
      return "depends on ";
    case Relation::kAwaited:
      return "waits for ";
    case Relation::kApplied:
      break;
  }
  return "applies ";
}

std::string Step(const Vertex& vertex) {
  return fmt::format("{}{}: {}", vertex.parent ? Verb(vertex.parent->relation) : "",
                     vertex.ref.ToString(),
                     vertex.status.state == State::kReady ? "ready" : vertex.status.message);
}

// Whether a Kustomization's worker is still waiting on what it applied before its spec or its
// source changed.
bool IsCheckingEarlierChange(const Graph& graph, const Vertex& vertex) {
  if (vertex.object == nullptr || !IsKustomization(vertex.ref) || !IsCheckingHealth(*vertex.object))
    return false;
  const Node* source = vertex.source() ? graph.vertices[*vertex.source()].object : nullptr;
  return ConditionOf(*vertex.object, "Reconciling").stale ||
         (source != nullptr && (*source)["status"]["artifact"]["revision"] !=
                                   (*vertex.object)["status"]["lastAttemptedRevision"]);
}

std::string ExplainEarlierChecks(const Graph& graph) {
  for (const Vertex& vertex : graph.vertices) {
    if (!vertex.blocks || !IsCheckingEarlierChange(graph, vertex)) continue;
    return fmt::format(
        "{} is still running the health checks of an earlier change, and applies nothing newer "
        "until those checks end or reach its spec.timeout. Raise the timeout in Terraform, or "
        "restart kustomize-controller. From Flux 2.7, the controller's feature gate "
        "CancelHealthCheckOnNewRevision ends such checks at once.",
        vertex.ref.ToString());
  }
  return "";
}

}  // namespace

std::vector<size_t> BlockingLeaves(const Graph& graph) {
  std::vector<size_t> blocked;
  std::vector<size_t> leaves;
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    const Vertex& vertex = graph.vertices[i];
    if (!vertex.blocks) continue;
    blocked.push_back(i);
    const bool waits = std::ranges::any_of(vertex.edges, [&](const Edge& edge) {
      return edge.relation != Relation::kApplied && graph.vertices[edge.to].is_blocked();
    });
    if (!waits || vertex.status.patience) leaves.push_back(i);
  }
  if (leaves.empty()) return blocked;  // they wait for each other
  std::ranges::stable_partition(
      leaves, [&](size_t i) { return graph.vertices[i].status.state == State::kFailing; });
  return leaves;
}

std::string Diagnose(const Context& context, kube::Client& client, const Graph& graph,
                     std::span<const size_t> leaves, bool reachable_from_here) {
  std::vector<std::vector<size_t>> paths;
  for (const size_t leaf : leaves.first(std::min(leaves.size(), kMostLeaves))) {
    paths.push_back(PathTo(graph, leaf));
  }
  std::ranges::sort(paths);

  Lines lines;
  const auto add = [&](size_t depth, std::string_view text) {
    lines.push_back(std::string(2 * (depth + 1), ' ') + OneLine(text));
  };
  std::string advice = ExplainEarlierChecks(graph);
  std::span<const size_t> previous;
  for (const std::vector<size_t>& path : paths) {
    const auto shared =
        static_cast<size_t>(std::ranges::mismatch(path, previous).in1 - path.begin());
    for (size_t depth = shared; depth < path.size(); ++depth) {
      add(depth, path[depth] == kGap ? "..." : Step(graph.vertices[path[depth]]));
    }
    previous = path;
    const Vertex& leaf = graph.vertices[path.back()];
    if (leaf.object == nullptr) continue;
    Lines details;
    AddPods(context, client, leaf, details);
    AddAttempts(leaf, details);
    AddEvents(context, client, leaf, details);
    for (const std::string& detail : details) add(path.size(), "- " + detail);
    if (advice.empty()) advice = WhichSide(leaf, reachable_from_here);
  }
  if (leaves.size() > paths.size())
    add(0, fmt::format("and {} more", leaves.size() - paths.size()));
  return Join(lines, "\n") + (advice.empty() ? "" : "\n\n" + advice);
}

}  // namespace flux::readiness
