#include "internal/readiness/survey.h"

#include "internal/readiness/conditions.h"
#include "internal/readiness/kinds.h"
#include "internal/readiness/links.h"

namespace flux::readiness {
namespace {

using document::Node;
using kube::ObjectRef;

// Adds to a graph, keeping one vertex for each object.
class Builder {
 public:
  Builder(Graph& graph, Reach reach) : vertices_(graph.vertices), reach_(reach) {}

  // A target whose kind is not served yet is added with its status already set.
  Status AddTarget(const Context& context, kube::Client& client, ObjectRef ref) {
    const Result<kube::Resource> resource = client.Resolve(context, ref.api_version, ref.kind);
    if (FailedWith(resource, ErrorCode::kNotFound)) {
      vertices_[Add(ref, std::nullopt)].status = {State::kPending, resource.error().message};
      return {};
    }
    ref.api_version = TRY(resource).ApiVersion();
    if (!resource->namespaced) ref.ns.clear();
    if (resource->namespaced && ref.ns.empty()) {
      return Fail(ErrorCode::kInvalid, "{} needs a namespace", ref.ToString());
    }
    Add(ref, std::nullopt);
    return {};
  }

  void Expand(size_t from, const Node& object) {
    if (reach_ == Reach::kTargets || object["spec"]["suspend"].AsBool()) return;
    if (const auto source = SourceOf(object)) Link(from, *source, Relation::kSource);
    if (reach_ == Reach::kSources) return;
    if (reach_ == Reach::kAwaited && StatusOf(object).state == State::kReady) return;
    for (const ObjectRef& ref : DependenciesOf(object)) Link(from, ref, Relation::kDependency);
    const std::vector<ObjectRef> inventory = InventoryOf(object);
    for (const ObjectRef& ref : AwaitedBy(object, inventory)) Link(from, ref, Relation::kAwaited);
    if (reach_ == Reach::kAwaited || object["spec"]["wait"].AsBool()) return;
    for (const ObjectRef& ref : inventory) Link(from, ref, Relation::kApplied);
  }

 private:
  size_t Add(const ObjectRef& ref, std::optional<Edge> parent) {
    const auto [entry, added] = index_.try_emplace(ref, vertices_.size());
    if (added) {
      vertices_.push_back(
          {.ref = ref, .parent = parent, .required = !parent || reach_ == Reach::kTree});
    }
    return entry->second;
  }

  void Link(size_t from, const ObjectRef& ref, Relation relation) {
    // Flux has applied these, and has waited for its CRDs, before it lists them.
    if (IsReadyOnceItExists(ref) || IsDefinition(ref)) return;
    const size_t to = Add(ref, Edge{from, relation});
    vertices_[from].edges.push_back({to, relation});
    const bool owns = relation == Relation::kAwaited || relation == Relation::kApplied;
    if (owns && !vertices_[to].owner) vertices_[to].owner = from;
  }

  std::vector<Vertex>& vertices_;
  Reach reach_;
  std::map<ObjectRef, size_t> index_;
};

// A leaf that was ready need not be read again until its owner has done something.
std::string LeafStamp(const Graph& graph, const Vertex& leaf) {
  if (IsDefinition(leaf.ref)) return "established";
  if (!leaf.owner || leaf.is_target()) return "";
  return (*graph.vertices[*leaf.owner].object)["metadata"]["resourceVersion"].AsString();
}

// A Kustomization leaves Ready at every interval, so many are never all Ready at once. One that was
// ready stays so until it fails or its spec changes.
std::string KustomizationStamp(const Node& object) {
  const Node& metadata = object["metadata"];
  return fmt::format("{} {} {}", metadata["uid"].text(), metadata["generation"].text(),
                     metadata["deletionTimestamp"].text());
}

// Whether an owner will apply nothing more until something changes.
bool IsAtRest(const Graph& graph, const Vertex& owner) {
  const Node& object = *owner.object;
  if (owner.status.state == State::kFailing) {
    return owner.status.patience || ConditionOf(object, "Ready").reason == "HealthCheckFailed";
  }
  if (!owner.is_blocked()) return true;
  const Node* source = owner.source() ? graph.vertices[*owner.source()].object : nullptr;
  return IsCheckingHealth(object) && !ConditionOf(object, "Reconciling").stale &&
         (source == nullptr ||
          (*source)["status"]["artifact"]["revision"] == object["status"]["lastAttemptedRevision"]);
}

}  // namespace

Result<Graph> Surveyor::Survey(const Context& context, std::span<const ObjectRef> targets,
                               Reach reach) {
  const auto snapshot = std::make_shared<Snapshot>(previous_->Next());
  Graph graph{.snapshot = snapshot};
  std::vector<Vertex>& vertices = graph.vertices;
  Builder builder(graph, reach);
  for (const ObjectRef& target : targets) TRY(builder.AddTarget(context, client_, target));

  // Only Flux's kinds lead anywhere. They are read level by level.
  for (size_t begin = 0, end = 0; (end = vertices.size()) > begin; begin = end) {
    std::vector<ObjectRef> level;
    for (size_t i = begin; i < end; ++i) {
      if (IsFlux(vertices[i].ref) && !vertices[i].is_blocked()) level.push_back(vertices[i].ref);
    }
    TRY(snapshot->Load(context, client_, level));
    for (size_t i = begin; i < end; ++i) {
      const Node* object = vertices[i].object = snapshot->Find(vertices[i].ref);
      if (object == nullptr) continue;
      NoteRevision(vertices[i]);
      builder.Expand(i, *object);
    }
  }
  for (Vertex& vertex : vertices) {
    if (IsFlux(vertex.ref) && !vertex.is_blocked()) TRY(Assess(context, graph, vertex));
  }
  TRY(ReadLeaves(context, graph, *snapshot));

  for (Vertex& vertex : vertices) {
    vertex.blocks = vertex.is_blocked() && (vertex.required || vertices[vertex.parent->to].blocks);
    if (!vertex.owner) continue;
    const Vertex& owner = vertices[*vertex.owner];
    vertex.settled = owner.settled && IsAtRest(graph, owner);
  }
  previous_ = snapshot;
  return graph;
}

// Leaves are read after their owners, so a leaf is never older than its owner's status says.
Status Surveyor::ReadLeaves(const Context& context, Graph& graph, Snapshot& snapshot) {
  std::vector<Vertex*> leaves;
  std::vector<ObjectRef> refs;
  for (Vertex& vertex : graph.vertices) {
    if (IsFlux(vertex.ref) || vertex.is_blocked()) continue;
    const std::string stamp = LeafStamp(graph, vertex);
    if (!stamp.empty() && memory_[vertex.ref].ready_at == stamp) continue;
    leaves.push_back(&vertex);
    refs.push_back(vertex.ref);
  }
  TRY(snapshot.Load(context, client_, refs));
  for (Vertex* leaf : leaves) {
    leaf->object = snapshot.Find(leaf->ref);
    TRY(Assess(context, graph, *leaf));
  }
  return {};
}

void Surveyor::NoteRevision(const Vertex& source) {
  const Node& object = *source.object;
  const std::string& revision = object["status"]["artifact"]["revision"].AsString();
  if (revision.empty()) return;
  Memory& memory = memory_[source.ref];
  const int64_t generation = object["metadata"]["generation"].AsInt();
  if (std::exchange(memory.generation, generation) != generation) memory.revisions.clear();
  if (!IsUnobserved(object) || object["spec"]["suspend"].AsBool())
    memory.revisions.insert(revision);
}

ObjectStatus Surveyor::StatusOfAbsent(const Vertex& vertex) {
  if (vertex.ref.group() == "batch" && vertex.ref.kind == "Job") {
    // Its TTL removes a Job once it has finished. An inventory proves that it was there.
    const Memory& memory = memory_[vertex.ref];
    if (memory.failure) return *memory.failure;
    if (memory.expires || vertex.owner) return {};
  }
  return {State::kPending, "it does not exist"};
}

ObjectStatus Surveyor::AtCurrentRevision(const Graph& graph, const Vertex& vertex) {
  if (!vertex.source()) return vertex.status;
  const Vertex& source = graph.vertices[*vertex.source()];
  if (source.object == nullptr) return vertex.status;
  const std::string& latest = (*source.object)["status"]["artifact"]["revision"].AsString();
  const Node& status = (*vertex.object)["status"];
  const auto behind = [&](const std::string& revision) {
    return ObjectStatus{
        State::kPending,
        fmt::format("it is at revision {}, and its source is at {}", revision, latest)};
  };

  if (!IsKustomization(vertex.ref)) {
    // A HelmRelease names the digest of a chart that comes from an OCIRepository.
    const std::string& digest = status["lastAttemptedRevisionDigest"].AsString();
    const bool is_behind = source.ref.kind == "OCIRepository" && !latest.ends_with(digest);
    return is_behind && vertex.status.state == State::kReady ? behind(digest) : vertex.status;
  }
  if (vertex.status.state == State::kFailing) {
    // These two come before the attempt's revision is recorded.
    const bool undated = ConditionOf(*vertex.object, "Ready").reason == "ArtifactFailed" ||
                         ConditionOf(*vertex.object, "Stalled").is_true();
    const std::string& attempted = status["lastAttemptedRevision"].AsString();
    return undated || attempted.empty() || attempted == latest ? vertex.status : behind(attempted);
  }
  const std::set<std::string>& current = memory_[source.ref].revisions;
  const std::string& applied = status["lastAppliedRevision"].AsString();
  if (vertex.status.state != State::kReady || current.contains(applied)) return vertex.status;
  if (current.empty()) return {State::kPending, "its source has no current artifact"};
  return behind(applied);
}

Status Surveyor::Assess(const Context& context, const Graph& graph, Vertex& vertex) {
  if (const Error* refusal = graph.snapshot->Refusal(vertex.ref)) {
    if (vertex.is_target()) return std::unexpected(*refusal);
    vertex.status = {State::kSuspended, "it could not be read: " + refusal->message};
    return {};
  }
  Memory& memory = memory_[vertex.ref];
  std::string stamp = IsFlux(vertex.ref) ? "" : LeafStamp(graph, vertex);
  if (vertex.object == nullptr) {
    vertex.status = StatusOfAbsent(vertex);
  } else {
    vertex.status = StatusOf(*vertex.object);
    if (IsKustomization(vertex.ref)) {
      stamp = KustomizationStamp(*vertex.object);
      if (vertex.status.state == State::kPending && memory.ready_at == stamp) vertex.status = {};
    }
    vertex.status = AtCurrentRevision(graph, vertex);
    if (vertex.is_target() && vertex.status.state != State::kSuspended) {
      vertex.status = TRY(judge_(context, vertex));
    }
    memory.expires = !(*vertex.object)["spec"]["ttlSecondsAfterFinished"].is_null();
    memory.failure.reset();
    if (vertex.status.state == State::kFailing) memory.failure = vertex.status;
  }
  memory.ready_at = vertex.status.state == State::kReady ? std::move(stamp) : "";
  return {};
}

}  // namespace flux::readiness
