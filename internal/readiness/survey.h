// Builds each round's graph, and remembers between rounds what one look cannot show.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "internal/readiness/graph.h"

namespace flux::readiness {

// How far from the targets to look. Each includes those before it.
enum class Reach : uint8_t {
  kTargets,
  kSources,  // to tell whether a target is at the current revision
  kAwaited,  // the dependencies and health checks of whatever is not ready
  kTree,     // inventories too; only here is more than the targets required to be ready
};

// Has the last word on the status of a target that exists and is not suspended.
using Judge = std::function<Result<ObjectStatus>(const Context&, const Vertex&)>;

class Surveyor {
 public:
  Surveyor(kube::Client& client, Judge judge) : client_(client), judge_(std::move(judge)) {}

  // Takes time in proportion to the objects, and requests in proportion to their kinds. Fails if a
  // target may not be read; any other such object counts as suspended.
  Result<Graph> Survey(const Context& context, std::span<const kube::ObjectRef> targets,
                       Reach reach);

 private:
  struct Memory {
    // Of a source: the revisions that its present spec has had. A commit that lands during the wait
    // must not undo the progress made, or a busy repository would never be ready.
    int64_t generation = 0;
    std::set<std::string> revisions;
    // The circumstances in which it was last seen ready; see the two Stamp functions.
    std::string ready_at;
    // Of a Job: it was seen with a TTL, or was seen to fail.
    bool expires = false;
    std::optional<ObjectStatus> failure;
  };

  Status ReadLeaves(const Context& context, Graph& graph, Snapshot& snapshot);
  void NoteRevision(const Vertex& source);
  ObjectStatus StatusOfAbsent(const Vertex& vertex);
  ObjectStatus AtCurrentRevision(const Graph& graph, const Vertex& vertex);
  Status Assess(const Context& context, const Graph& graph, Vertex& vertex);

  kube::Client& client_;
  Judge judge_;
  std::shared_ptr<const Snapshot> previous_ = std::make_shared<Snapshot>();
  std::map<kube::ObjectRef, Memory> memory_;
};

}  // namespace flux::readiness
