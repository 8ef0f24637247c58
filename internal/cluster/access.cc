#include "internal/cluster/access.h"

#include <array>

#include "internal/base/parallel.h"
#include "internal/cluster/parts.h"

namespace flux::cluster {
namespace {

template <typename T>
Result<T> AbsentAsEmpty(Result<T> result) {
  return FailedWith(result, ErrorCode::kNotFound) ? Result<T>() : std::move(result);
}

// More objects of one kind than this are first looked for in a list, to spare the rate limit.
constexpr size_t kMostGets = 4;
// How many objects of others such a list may bring, beyond one for each that is wanted.
constexpr size_t kMostBystanders = 100;

// Reads the objects `wanted`, which must all have the same kind and namespace.
Result<std::vector<Node>> ReadGroup(const Connection& cluster, ObjectRefs wanted, Detail detail,
                                    std::string_view label_selector) {
  const ObjectRef sample = *wanted.begin();
  const bool metadata_only = detail == Detail::kMetadata || sample.kind == kCrdKind;
  std::vector<Node> found;
  // Returns whether the list was complete.
  const auto list = [&](std::string_view selector) -> Result<bool> {
    kube::ListQuery query = MetadataQuery(sample, selector);
    query.metadata_only = metadata_only;
    query.max_items = (2 * wanted.size()) + kMostBystanders;
    std::vector<Node> listed = TRY(ListOrEmpty(cluster, query));
    for (Node& object : listed) {
      if (wanted.erase(ObjectRef::Of(object)) > 0) found.push_back(std::move(object));
    }
    return listed.size() < query.max_items;
  };
  if (wanted.size() > 1 && !label_selector.empty()) TRY(list(label_selector));
  const bool would_fetch_credentials = !metadata_only && sample.kind == "Secret";
  if (wanted.size() > kMostGets && !would_fetch_credentials && TRY(list(""))) return found;

  const std::vector<ObjectRef> rest(wanted.begin(), wanted.end());
  const size_t first = found.size();
  found.resize(first + rest.size());
  TRY(ParallelFor(rest.size(), kParallelRequests, [&](size_t i) -> Status {
    found[first + i] = TRY(GetOrNull(cluster, rest[i], metadata_only));
    return {};
  }));
  std::erase_if(found, [](const Node& object) { return object.is_null(); });
  return found;
}

LiveObjects ByRef(std::vector<std::vector<Node>> groups) {
  LiveObjects live;
  for (std::vector<Node>& group : groups) {
    for (Node& object : group) {
      const ObjectRef ref = ObjectRef::Of(object);
      live.emplace(ref, std::move(object));
    }
  }
  return live;
}

}  // namespace

Result<Node> GetOrNull(const Connection& cluster, const ObjectRef& ref, bool metadata_only) {
  return AbsentAsEmpty(cluster.client.Get(cluster.context, ref, {.metadata_only = metadata_only}));
}

Result<std::vector<Node>> ListOrEmpty(const Connection& cluster, const kube::ListQuery& query) {
  return AbsentAsEmpty(cluster.client.List(cluster.context, query));
}

Status DeleteIfPresent(const Connection& cluster, const ObjectRef& ref) {
  return AbsentAsEmpty(cluster.client.Delete(cluster.context, ref));
}

Status PatchIfPresent(const Connection& cluster, const ObjectRef& ref, const Node& merge_patch) {
  TRY(AbsentAsEmpty(cluster.client.Patch(cluster.context, ref, merge_patch,
                                         {.manager = kFieldManager, .metadata_only = true})));
  return {};
}

Result<LiveObjects> ReadLive(const Connection& cluster, std::span<const ObjectRef> refs,
                             Detail detail, std::string_view label_selector) {
  std::map<ObjectRef, ObjectRefs> by_kind;
  for (const ObjectRef& ref : refs) by_kind[{ref.api_version, ref.kind, ref.ns}].insert(ref);
  std::vector<ObjectRefs> groups;
  for (auto& [kind, group] : by_kind) groups.push_back(std::move(group));

  std::vector<std::vector<Node>> found(groups.size());
  TRY(ParallelFor(groups.size(), kParallelRequests, [&](size_t i) -> Status {
    found[i] = TRY(ReadGroup(cluster, std::move(groups[i]), detail, label_selector));
    return {};
  }));
  return ByRef(std::move(found));
}

Result<LiveObjects> ListAll(const Connection& cluster, std::span<const kube::ListQuery> queries) {
  std::vector<std::vector<Node>> found(queries.size());
  TRY(ParallelFor(queries.size(), kParallelRequests, [&](size_t i) -> Status {
    found[i] = TRY(ListOrEmpty(cluster, queries[i]));
    return {};
  }));
  return ByRef(std::move(found));
}

kube::ListQuery MetadataQuery(const ObjectRef& kind, std::string_view label_selector,
                              std::string_view field_selector) {
  return {.api_version = kind.api_version,
          .kind = kind.kind,
          .ns = kind.ns,
          .label_selector = std::string(label_selector),
          .field_selector = std::string(field_selector),
          .metadata_only = true};
}

std::string AppliedByRoot(const std::string& namespace_name) {
  return fmt::format(
      "kustomize.toolkit.fluxcd.io/name={0},kustomize.toolkit.fluxcd.io/namespace={0}",
      namespace_name);
}

Result<std::vector<Node>> ListObjectsOfCrd(const Connection& cluster, const Node& crd) {
  const std::vector<kube::Resource> served = kube::ResourcesOfCrd(crd);
  if (served.empty()) return {};
  cluster.client.LearnKinds({&crd, 1});
  return ListOrEmpty(
      cluster,
      {.api_version = served[0].ApiVersion(), .kind = served[0].kind, .metadata_only = true});
}

Result<LiveObjects> ListKustomizations(const Connection& cluster) {
  const auto trim = [](Node& object) {
    object.Ensure("metadata").Erase("managedFields");
    Node& status = object.Ensure("status");
    status = Node::Map({{"inventory", status["inventory"]}});
  };
  const ObjectRef kind = RootRef("");
  LiveObjects live;
  for (Node& object : TRY(ListOrEmpty(
           cluster, {.api_version = kind.api_version, .kind = kind.kind, .trim = trim}))) {
    const ObjectRef ref = ObjectRef::Of(object);
    live.emplace(ref, std::move(object));
  }
  return live;
}

Result<std::vector<Node>> ListOtherControllers(const Connection& cluster,
                                               const std::string& namespace_name) {
  // A Flux can relabel itself and rename its controllers, so it is looked for in three ways.
  const ObjectRef kind = ControllerRef("", "");
  const std::array queries{
      MetadataQuery(kind, kPartOfFlux),
      MetadataQuery(kind, fmt::format("app.kubernetes.io/component={}", kKustomizeController)),
      MetadataQuery(kind, "", fmt::format("metadata.name={}", kKustomizeController))};
  std::vector<Node> found;
  for (auto& [ref, deployment] : TRY(ListAll(cluster, queries))) {
    if (ref.ns != namespace_name && IsInstalledController(deployment))
      found.push_back(std::move(deployment));
  }
  return found;
}

}  // namespace flux::cluster
