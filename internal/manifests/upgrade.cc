#include "internal/manifests/upgrade.h"

#include <algorithm>
#include <array>
#include <map>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/manifests/crd.h"
#include "internal/manifests/identity.h"
#include "internal/release/catalog.h"

namespace flux::manifests {

using document::Node;

namespace {

// A change of a CRD's storage version. The numbers are minor versions of Flux 2.
struct StorageChange {
  std::string_view plural;
  std::string_view from;
  std::string_view to;
  int since;    // the first release that stores `to`
  int removal;  // the first release without `from`
};

// For each CRD, oldest first.
constexpr auto kStorageChanges = std::to_array<StorageChange>({
    {"alerts", "v1beta2", "v1beta3", 2, 9},
    {"buckets", "v1beta2", "v1", 4, 8},
    {"helmcharts", "v1beta2", "v1", 3, 8},
    {"helmreleases", "v2beta1", "v2beta2", 2, 7},
    {"helmreleases", "v2beta2", "v2", 3, 8},
    {"helmrepositories", "v1beta2", "v1", 3, 8},
    {"imagepolicies", "v1beta2", "v1", 7, 9},
    {"imagerepositories", "v1beta2", "v1", 7, 9},
    {"imageupdateautomations", "v1beta1", "v1beta2", 3, 7},
    {"imageupdateautomations", "v1beta2", "v1", 7, 9},
    {"ocirepositories", "v1beta2", "v1", 6, 8},
    {"providers", "v1beta2", "v1beta3", 2, 9},
});

std::string StorageVersion(const Node& crd) {
  for (const Node& version : crd["spec"]["versions"].items()) {
    if (version["storage"].AsBool()) return version["name"].text();
  }
  return "";
}

// A live CRD on its way to the target's.
struct Route {
  std::string storage;
  const Node* target;

  bool Arrived() const { return !CrdVersion(*target, storage).is_null(); }
  bool Awaits(const StorageChange& change) const {
    return change.from == storage && change.plural == Split(NameOf(*target), '.').front();
  }
};

// Each stop is the newest release that still has every present storage version.
std::vector<release::Version> FindStops(std::vector<Route> routes) {
  std::vector<release::Version> stops;
  while (!std::ranges::all_of(routes, &Route::Arrived)) {
    int stop = release::NewestKnownVersion().minor;
    for (const Route& route : routes) {
      for (const StorageChange& change : kStorageChanges) {
        if (route.Awaits(change)) stop = std::min(stop, change.removal - 1);
      }
    }
    bool progressed = false;
    for (Route& route : routes) {
      for (const StorageChange& change : kStorageChanges) {
        if (!route.Awaits(change) || change.since > stop) continue;
        route.storage = change.to;
        progressed = true;
      }
    }
    if (!progressed) return {};
    stops.push_back(release::NewestPatchOf(stop));
  }
  return stops;
}

std::vector<std::string> DroppedVersions(const Node& live, const Node& target) {
  std::vector<std::string> dropped;
  const auto note = [&](const std::string& version) {
    if (CrdVersion(target, version).is_null() && std::ranges::count(dropped, version) == 0) {
      dropped.push_back(version);
    }
  };
  for (const Node& version : live["spec"]["versions"].items()) note(version["name"].text());
  for (const Node& version : live["status"]["storedVersions"].items()) note(version.text());
  return dropped;
}

}  // namespace

release::Version MinimumKubernetes(const release::Version& flux) {
  // Kubernetes 1.x, for Flux 2.0 onwards.
  constexpr std::array kMinors = {24, 25, 26, 28, 28, 30, 31, 32, 33, 33};
  if (flux.major < 2) return {1, kMinors.front(), 0};
  const bool is_known = flux.major == 2 && flux.minor < std::ssize(kMinors);
  return {1, is_known ? kMinors[flux.minor] : kMinors.back(), 0};
}

UpgradePlan PlanUpgrade(std::span<const Node> live, std::span<const Node> target) {
  UpgradePlan plan;
  std::vector<Route> routes;
  for (const Node& crd : live) {
    const auto next = std::ranges::find_if(
        target, [&](const Node& object) { return IsCrd(object) && NameOf(object) == NameOf(crd); });
    if (!IsCrd(crd) || next == target.end()) continue;
    const Route& route = routes.emplace_back(Route{StorageVersion(crd), &*next});
    Migration migration{NameOf(crd), route.storage, DroppedVersions(crd, *next)};
    if (migration.dropped.empty()) continue;
    (route.Arrived() ? plan.migrations : plan.blockers).push_back(std::move(migration));
  }
  plan.stops = FindStops(std::move(routes));
  return plan;
}

std::vector<UnservedObject> FindUnserved(std::span<const Node> objects,
                                         std::span<const Node> target) {
  std::vector<UnservedObject> unserved;
  std::map<std::pair<std::string_view, std::string_view>, const Node*> crds;  // by group and kind
  for (size_t index = 0; index < objects.size(); ++index) {
    const auto [entry, added] = crds.try_emplace({GroupOf(objects[index]), KindOf(objects[index])});
    if (added) entry->second = FindCrdOf(objects[index], target);
    const Node* crd = entry->second;
    if (crd == nullptr || CrdVersion(*crd, VersionOf(objects[index]))["served"].AsBool()) continue;
    unserved.push_back(
        {index, fmt::format("{}/{}", (*crd)["spec"]["group"].text(), StorageVersion(*crd))});
  }
  return unserved;
}

}  // namespace flux::manifests
