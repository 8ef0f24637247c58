// Asks Flux to try again, and decides when a failure is to be believed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "internal/base/retry.h"
#include "internal/readiness/graph.h"

namespace flux::readiness {

// What a wait demands of its targets.
enum class Demand : uint8_t {
  kReadiness,
  // They have just been applied. A failure that they already had is no verdict on the change, and
  // Flux is asked to reconcile whenever one of its own is idle and not ready.
  kRepair,
  // As kRepair, and no status counts until Flux has answered a request made by this wait.
  kFreshAttempt,
};

// Left alone, Flux repeats a failed Kustomization only at its interval, often ten minutes, and
// looks at dependencies every thirty seconds. So an object is asked again, with backoff, once all
// that it needs is ready.
class Attempts {
 public:
  Attempts(kube::Client& client, Demand demand) : client_(client), demand_(demand) {}

  // Whether Flux has finished an attempt that this wait asked for.
  bool WasAnswered(const Vertex& vertex);

  struct Outcome {
    bool asked_anew = false;         // an object was asked for the first time
    std::optional<size_t> hopeless;  // a vertex whose failure has outlasted its patience
  };
  // Makes the requests that are due.
  Result<Outcome> Advance(const Context& context, const Graph& graph);

 private:
  struct Record {
    std::string token;  // of the request that is outstanding
    std::optional<TimePoint> asked;
    bool answered = false;  // ever
    bool forbidden = false;
    Backoff backoff{std::chrono::milliseconds(500), std::chrono::seconds(30)};
    TimePoint next_request;
    std::optional<TimePoint> failing_since;
    // What that dates: a generation, its source's revision and a patience.
    std::tuple<int64_t, std::string, Duration> failure;
    bool inherited = false;  // it is the failure that the wait began with

    // Silence is no attempt: the request may be queued behind busy workers.
    bool HasTriedSince(TimePoint since) const {
      return forbidden || (token.empty() && asked >= since);
    }
  };

  Record& Refresh(const Vertex& vertex);
  void NoteFailure(const Graph& graph, const Vertex& vertex, Record& record, TimePoint now) const;
  bool IsDue(const Graph& graph, const Vertex& vertex, const Record& record, TimePoint now) const;
  bool IsRollingOut(const Graph& graph) const;
  Result<bool> IsHopeless(const Context& context, const Graph& graph, const Vertex& vertex,
                          Record& record, bool rolling_out);
  Status Ask(const Context& context, const Vertex& vertex, Record& record);

  kube::Client& client_;
  Demand demand_;
  bool first_round_ = true;
  std::map<kube::ObjectRef, Record> records_;
};

}  // namespace flux::readiness
