// What one round saw: the targets, all that they lead to, and how each is doing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "internal/kube/object.h"
#include "internal/readiness/snapshot.h"
#include "internal/readiness/status.h"

namespace flux::readiness {

enum class Relation : uint8_t {
  kSource,
  kDependency,
  kAwaited,  // by a Kustomization's health check
  kApplied,  // and not awaited
};

struct Edge {
  size_t to = 0;
  Relation relation = Relation::kApplied;
};

struct Vertex {
  kube::ObjectRef ref;
  // Null if it does not exist, may not be read, or was ready already and was not read again.
  const document::Node* object = nullptr;
  ObjectStatus status;
  std::vector<Edge> edges;
  // On a shortest path from a target, with how that leads here. A target has none.
  std::optional<Edge> parent;
  // The vertex whose inventory or health checks list it.
  std::optional<size_t> owner;
  // Whether the wait is for this object, rather than only explained by it.
  bool required = false;
  // Whether it is blocked, and that holds up the wait.
  bool blocks = false;
  // Whether its owners have applied all that they are going to, so that no repair is on its way.
  bool settled = true;

  bool is_target() const { return !parent; }
  bool is_blocked() const {
    return status.state == State::kPending || status.state == State::kFailing;
  }
  std::optional<size_t> source() const {
    if (edges.empty() || edges.front().relation != Relation::kSource) return std::nullopt;
    return edges.front().to;
  }
};

struct Graph {
  // Breadth first, so the targets come first.
  std::vector<Vertex> vertices;
  // Holds the objects.
  std::shared_ptr<const Snapshot> snapshot;
};

}  // namespace flux::readiness
