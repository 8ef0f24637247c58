#include "internal/readiness/attempts.h"

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/log.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/diagnosis.h"
#include "internal/readiness/failures.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/wait.h"

namespace flux::readiness {
namespace {

using document::Node;

constexpr std::string_view kRequestedAt = "reconcile.fluxcd.io/requestedAt";
// Keeps a round short, and a tree of failures from stampeding the controller.
constexpr int kRetriesInOneRound = 5;

// Whether nothing that Flux would stop at is blocked.
bool HasWhatItNeeds(const Graph& graph, const Vertex& vertex, std::string_view reason) {
  return std::ranges::none_of(vertex.edges, [&](const Edge& edge) {
    const bool needed = edge.relation == Relation::kSource ||
                        edge.relation == Relation::kDependency ||
                        (edge.relation == Relation::kAwaited && reason == "HealthCheckFailed");
    return needed && graph.vertices[edge.to].is_blocked();
  });
}

bool HasDependencyEdge(const Vertex& vertex) {
  return std::ranges::find(vertex.edges, Relation::kDependency, &Edge::relation) !=
         vertex.edges.end();
}

// What is still rolling out may bring the CRD, certificate or account that the failure lacks.
bool MayBeCuredByOthers(const Vertex& vertex) {
  const Condition ready = ConditionOf(*vertex.object, "Ready");
  const Cause cause = CauseOf(ready.reason, ready.message);
  return cause == Cause::kCredentials || cause == Cause::kRejected;
}

}  // namespace

Result<std::string> RequestReconcile(const Context& context, kube::Client& client,
                                     const kube::ObjectRef& target) {
  std::string token = FormatTimestamp(context.clock().WallNow(), 9);
  Node patch;
  patch.Ensure({"metadata", "annotations", kRequestedAt}) = token;
  // Not as the manager that applies, whose next apply must leave the annotation alone.
  TRY(client.Patch(context, target, patch, {.manager = "flux-reconcile", .metadata_only = true}));
  Log(LogLevel::kDebug, "asked Flux to reconcile {}", target.ToString());
  return token;
}

Attempts::Record& Attempts::Refresh(const Vertex& vertex) {
  Record& record = records_[vertex.ref];
  if (record.token.empty() || vertex.object == nullptr) return record;
  const std::string& handled = (*vertex.object)["status"]["lastHandledReconcileAt"].AsString();
  const std::string& requested =
      (*vertex.object)["metadata"]["annotations"][kRequestedAt].AsString();
  // Someone else's later request, such as a webhook's, stands in for this one.
  if (handled == record.token || (!handled.empty() && handled == requested)) {
    record.token.clear();
    record.answered = true;
  } else if (requested.empty()) {  // the object was replaced, and the request went with it
    record.token.clear();
    record.asked.reset();
  }
  return record;
}

bool Attempts::WasAnswered(const Vertex& vertex) { return Refresh(vertex).answered; }

void Attempts::NoteFailure(const Graph& graph, const Vertex& vertex, Record& record,
                           TimePoint now) const {
  // Between two failures an object is pending, which does not start the count again.
  if (vertex.status.state == State::kPending && vertex.settled) return;
  if (!vertex.status.patience || !vertex.settled) {
    record.failing_since.reset();
    return;
  }
  // A missing path is reported without its revision, so a new revision starts the count again.
  const Node* source = vertex.source() ? graph.vertices[*vertex.source()].object : nullptr;
  const std::tuple failure(
      vertex.object != nullptr ? (*vertex.object)["metadata"]["generation"].AsInt() : 0,
      source != nullptr ? (*source)["status"]["artifact"]["revision"].AsString() : std::string(),
      *vertex.status.patience);
  if (!record.failing_since || record.failure != failure) {
    record.failing_since = now;
    record.failure = failure;
    record.inherited = first_round_;
  }
}

bool Attempts::IsDue(const Graph& graph, const Vertex& vertex, const Record& record,
                     TimePoint now) const {
  if (!record.token.empty() || record.forbidden || IsBeingReconciled(*vertex.object)) return false;
  const Condition ready = ConditionOf(*vertex.object, "Ready");
  const bool stuck = vertex.status.state == State::kFailing ||
                     (ready.reason == "DependencyNotReady" && HasDependencyEdge(vertex)) ||
                     (demand_ != Demand::kReadiness && vertex.is_target());
  if (!stuck || !HasWhatItNeeds(graph, vertex, ready.reason)) return false;
  if (now >= record.next_request) return true;
  // The attempt that decides is not kept waiting by the backoff.
  if (!record.failing_since || !vertex.status.patience) return false;
  const TimePoint deciding = *record.failing_since + *vertex.status.patience;
  return now >= deciding && record.asked < deciding;
}

// Whether something is on its way that has not been seen to fail.
bool Attempts::IsRollingOut(const Graph& graph) const {
  return std::ranges::any_of(BlockingLeaves(graph), [&](size_t i) {
    const Vertex& other = graph.vertices[i];
    const auto record = records_.find(other.ref);
    const bool is_retrying = record != records_.end() && record->second.failing_since;
    return other.status.state == State::kPending && !is_retrying;
  });
}

Result<bool> Attempts::IsHopeless(const Context& context, const Graph& graph, const Vertex& vertex,
                                  Record& record, bool rolling_out) {
  if (!record.failing_since || !vertex.status.patience) return false;
  const TimePoint now = context.clock().Now();
  const TimePoint deciding = *record.failing_since + *vertex.status.patience;
  if (!IsFlux(vertex.ref)) {
    return now >= deciding && !(record.inherited && demand_ == Demand::kRepair);
  }
  if (rolling_out && MayBeCuredByOthers(vertex)) {
    record.failing_since = now;
    return false;
  }
  // The cure may be in a commit that the source has not fetched yet.
  if (vertex.source()) {
    const Vertex& source = graph.vertices[*vertex.source()];
    if (source.object != nullptr && HasReconciler(*source.object) &&
        source.status.state == State::kReady) {
      Record& fetch = records_[source.ref];
      if (fetch.token.empty() && !fetch.forbidden && fetch.asked < *record.failing_since) {
        TRY(Ask(context, source, fetch));
      }
      if (!fetch.HasTriedSince(*record.failing_since)) return false;
    }
    if (source.is_blocked()) return false;
  }
  return now >= deciding && record.HasTriedSince(deciding);
}

Status Attempts::Ask(const Context& context, const Vertex& vertex, Record& record) {
  const TimePoint now = context.clock().Now();
  Result<std::string> token = RequestReconcile(context, client_, vertex.ref);
  if (FailedWith(token, ErrorCode::kNotFound)) return {};
  const bool essential = demand_ == Demand::kFreshAttempt && vertex.is_target();
  if (!essential &&
      (FailedWith(token, ErrorCode::kForbidden) || FailedWith(token, ErrorCode::kInvalid))) {
    record.forbidden = true;
    return {};
  }
  record.token = TRY(std::move(token));
  record.asked = now;
  record.next_request = now + record.backoff.Next();
  return {};
}

Result<Attempts::Outcome> Attempts::Advance(const Context& context, const Graph& graph) {
  const TimePoint now = context.clock().Now();
  // Before any request, since an object read before a request knows nothing of it.
  for (const Vertex& vertex : graph.vertices) {
    if (vertex.is_blocked() || records_.contains(vertex.ref)) {
      NoteFailure(graph, vertex, Refresh(vertex), now);
    }
  }
  first_round_ = false;

  const bool rolling_out = IsRollingOut(graph);
  Outcome outcome;
  int retries = 0;
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    const Vertex& vertex = graph.vertices[i];
    if (!vertex.blocks) continue;
    Record& record = records_[vertex.ref];
    if (TRY(IsHopeless(context, graph, vertex, record, rolling_out))) {
      return Outcome{.hopeless = i};
    }
    if (!IsFlux(vertex.ref) || vertex.object == nullptr) continue;
    const bool opening = demand_ == Demand::kFreshAttempt && vertex.is_target() && !record.asked;
    if (opening || (IsDue(graph, vertex, record, now) && retries++ < kRetriesInOneRound)) {
      outcome.asked_anew = outcome.asked_anew || !record.asked;
      TRY(Ask(context, vertex, record));
    }
  }
  return outcome;
}

}  // namespace flux::readiness
