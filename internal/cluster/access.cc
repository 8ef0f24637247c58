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

// Reads the objects `wanted`, which must all have the same kind and namespace.
Result<std::vector<Node>> ReadGroup(const Connection& cluster, ObjectRefs wanted, Detail detail,
                                    std::string_view label_selector) {
  const ObjectRef sample = *wanted.begin();
  const bool metadata_only = detail == Detail::kMetadata || sample.kind == kCrdKind;
  std::vector<Node> found;
  const auto list = [&](std::string_view selector) -> Status {
    for (Node& object : TRY(ListOrEmpty(cluster, {.api_version = sample.api_version,
                                                  .kind = sample.kind,
                                                  .ns = sample.ns,
                                                  .label_selector = std::string(selector),
                                                  .metadata_only = metadata_only}))) {
      if (wanted.erase(ObjectRef::Of(object)) > 0) found.push_back(std::move(object));
    }
    return {};
  };
  if (wanted.size() > 1 && !label_selector.empty()) TRY(list(label_selector));
  if (wanted.size() > 2) {
    TRY(list(""));
    return found;
  }
  for (const ObjectRef& ref : wanted) {
    Node object = TRY(GetOrNull(cluster, ref, metadata_only));
    if (!object.is_null()) found.push_back(std::move(object));
  }
  return found;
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
  LiveObjects live;
  for (std::vector<Node>& group : found) {
    for (Node& object : group) {
      const ObjectRef ref = ObjectRef::Of(object);
      live.emplace(ref, std::move(object));
    }
  }
  return live;
}

Result<std::vector<Node>> ListKinds(const Connection& cluster, std::span<const Kind> kinds,
                                    const std::string& ns, std::string_view selector) {
  std::vector<Node> objects;
  for (const Kind& kind : kinds) {
    for (Node& object : TRY(ListOrEmpty(cluster, {.api_version = kind.api_version,
                                                  .kind = kind.name,
                                                  .ns = ns,
                                                  .label_selector = std::string(selector),
                                                  .metadata_only = true}))) {
      objects.push_back(std::move(object));
    }
  }
  return objects;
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
  std::vector<Node> found = TRY(ListKinds(cluster, std::array{Kind{"apps/v1", "Deployment"}}, ""));
  std::erase_if(found, [&](const Node& deployment) {
    return ObjectRef::Of(deployment).ns == namespace_name || !IsInstalledController(deployment);
  });
  return found;
}

}  // namespace flux::cluster
