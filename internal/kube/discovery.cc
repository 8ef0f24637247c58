#include "internal/kube/discovery.h"

#include <algorithm>
#include <set>

#include "internal/base/background.h"
#include "internal/base/url.h"

namespace flux::kube {
namespace {

// Servers older than 1.27 answer with a plain list of groups.
constexpr const char* kAcceptAggregated =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

Result<Resource> Pick(std::span<const Resource> resources, std::string_view api_version,
                      std::string_view kind) {
  const Resource* first = nullptr;
  for (const Resource& resource : resources) {
    if (!resource.Matches(api_version, kind)) continue;
    if (first == nullptr) first = &resource;
    if (resource.group != first->group) {
      return Fail(ErrorCode::kInvalid, "both {} and {} have the kind {}: give its API version",
                  first->ApiVersion(), resource.ApiVersion(), kind);
    }
  }
  if (first == nullptr) return NotServed(api_version, kind);
  return *first;
}

// An APIGroup's versions, the preferred one first.
std::vector<std::string> VersionsOfGroup(const Node& group) {
  std::vector<std::string> versions;
  for (const Node& version : group["versions"].items()) {
    const bool preferred = version["version"] == group["preferredVersion"]["version"];
    versions.insert(preferred ? versions.begin() : versions.end(),
                    version["groupVersion"].AsString());
  }
  return versions;
}

bool IsStored(const Node& entry) {
  const std::vector<Node>& verbs = entry["verbs"].items();
  const auto has = [&](const char* verb) { return std::ranges::count(verbs, Node(verb)) > 0; };
  return verbs.empty() || (has("list") && has("delete"));
}

void Append(std::vector<Resource>& resources, const std::vector<Resource>& more) {
  resources.insert(resources.end(), more.begin(), more.end());
}

}  // namespace

std::unexpected<Error> NotServed(std::string_view api_version, std::string_view kind) {
  return Fail(ErrorCode::kNotFound, "the cluster does not serve the kind {}{}{}", kind,
              api_version.empty() ? "" : " in ", api_version);
}

std::string PathOfVersion(std::string_view api_version) {
  const std::string_view group = GroupOf(api_version);
  const std::string version = PercentEncode(VersionOf(api_version));
  return group.empty() ? "/api/" + version
                       : fmt::format("/apis/{}/{}", PercentEncode(group), version);
}

Result<Resource> Discovery::Resolve(const Context& context, std::string_view api_version,
                                    std::string_view kind) {
  if (auto builtin = FindBuiltinResource(api_version, kind)) return *std::move(builtin);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto fetched = fetched_.find(api_version); fetched != fetched_.end()) {
      if (auto known = Pick(fetched->second, api_version, kind)) return known;
    }
    if (auto known = Pick(learnt_, api_version, kind)) return known;
  }
  return Refresh(context, api_version, kind);
}

Result<Resource> Discovery::Refresh(const Context& context, std::string_view api_version,
                                    std::string_view kind) {
  Result<std::vector<Resource>> resources = api_version.empty() ? FetchEverything(context)
                                            : VersionOf(api_version).empty()
                                                ? FetchGroup(context, api_version, kind)
                                                : FetchVersion(context, api_version);
  if (FailedWith(resources, ErrorCode::kNotFound)) resources.emplace();
  const std::scoped_lock lock(mutex_);
  std::vector<Resource>& known = fetched_[std::string(api_version)];
  known = TRY(While(fmt::format("looking up the kind {}", kind), std::move(resources)));
  return Pick(known, api_version, kind);
}

Result<std::vector<Resource>> Discovery::NamespacedKinds(const Context& context) {
  std::vector<Resource> kinds;
  std::set<std::string> seen;
  for (Resource& resource : TRY(FetchEverything(context))) {
    if (resource.namespaced && resource.stored && seen.insert(resource.QualifiedName()).second) {
      kinds.push_back(std::move(resource));
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const Resource& kind : kinds) {
    if (!Pick(learnt_, kind.ApiVersion(), kind.kind)) learnt_.push_back(kind);
  }
  return kinds;
}

void Discovery::Learn(const Node& crd) {
  const std::vector<Resource> resources = ResourcesOfCrd(crd);
  if (resources.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(learnt_, [&](const Resource& old) {
    return old.Matches(resources.front().group, resources.front().kind);
  });
  Append(learnt_, resources);
}

Result<std::vector<Resource>> Discovery::FetchVersion(const Context& context,
                                                      std::string_view api_version) {
  const Node list = TRY(transport_.Send(context, {.path = PathOfVersion(api_version)}));
  std::vector<Resource> resources;
  for (const Node& entry : list["resources"].items()) {
    if (entry["name"].AsString().contains('/')) continue;  // a subresource
    resources.push_back({std::string(GroupOf(api_version)), std::string(VersionOf(api_version)),
                         entry["kind"].AsString(), entry["name"].AsString(),
                         entry["namespaced"].AsBool(), IsStored(entry)});
  }
  return resources;
}

Result<std::vector<Resource>> Discovery::FetchGroup(const Context& context, std::string_view group,
                                                    std::string_view kind) {
  const Node reply = TRY(transport_.Send(context, {.path = "/apis/" + PercentEncode(group)}));
  std::vector<Resource> resources;
  for (const std::string& version : VersionsOfGroup(reply)) {
    Append(resources, TRY(FetchVersion(context, version)));
    if (Pick(resources, group, kind)) break;
  }
  return resources;
}

Result<std::vector<Resource>> Discovery::FetchEverything(const Context& context) {
  Background<Node> groups(context, [this](const Context& own) {
    return transport_.Send(own, {.path = "/apis", .accept = kAcceptAggregated});
  });
  std::vector<Resource> resources = TRY(FetchVersion(context, "v1"));
  const Node reply = TRY(groups.Await());
  for (const Node& group : reply["items"].items()) {
    for (const Node& version : group["versions"].items()) {
      for (const Node& entry : version["resources"].items()) {
        resources.push_back({group["metadata"]["name"].AsString(), version["version"].AsString(),
                             entry["responseKind"]["kind"].AsString(), entry["resource"].AsString(),
                             entry["scope"].AsString() == "Namespaced", IsStored(entry)});
      }
    }
  }
  for (const Node& group : reply["groups"].items()) {
    for (const std::string& version : VersionsOfGroup(group)) {
      // One broken aggregated API must not hide the others.
      Append(resources, FetchVersion(context, version).value_or(std::vector<Resource>()));
      TRY(context.Check());
    }
  }
  return resources;
}

}  // namespace flux::kube
