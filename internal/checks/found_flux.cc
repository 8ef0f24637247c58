#include "internal/checks/found_flux.h"

#include <array>

#include "internal/cluster/claim.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/path_build.h"
#include "internal/source/ref_choice.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;

// The other outcomes can be found again without the private state.
constexpr std::array<std::pair<Ownership, std::string_view>, 2> kDriftCodes{
    {{Ownership::kTakenOver, " [other-owner]"}, {Ownership::kSameLocation, " [other-cluster]"}}};

// The Flux in another namespace may manage the shared CRDs, and leave this one alone.
void FindManager(const cluster::Installation& installation, bool is_new, FoundFlux& found) {
  const std::string& ns = found.namespace_name;
  for (const std::vector<Node>* objects : {&installation.controllers, &installation.crds}) {
    for (const Node& object : *objects) {
      if (kube::IsCrd(object) && !is_new && cluster::AppLabel(object, "instance") != ns) continue;
      const std::string& manager = cluster::AppLabel(object, "managed-by");
      if (manager != "Helm" && manager != "flux-operator") continue;
      found.manager = manager == "Helm" ? manager : "Flux Operator";
      found.managed_object = ObjectRef::Of(object).ToString();
      return;
    }
  }
}

}  // namespace

SyncLocation LocationOf(const Node& source, const Node& root) {
  SyncLocation location;
  if (!source.is_null()) {
    location.repository = source::RepositoryKey(source::AddressOf(source));
    location.ref = source::RefChoice::Of(source).ToString();
  }
  if (!root.is_null()) location.path = forecast::PathOf(cluster::WithRealPath(root)).value_or("");
  return location;
}

FoundFlux DescribeFoundFlux(const cluster::Installation& installation,
                            const std::string& namespace_name, const std::string& address,
                            int64_t now, bool is_new) {
  FoundFlux found{.address = address,
                  .namespace_name = namespace_name,
                  .cluster_id = installation.cluster_id,
                  .claim = cluster::Claim::Of(installation.namespace_object),
                  .follows = LocationOf(installation.source, installation.root),
                  .has_controllers = !installation.controllers.empty(),
                  .has_applied = !cluster::InventoryOf(installation.root).empty(),
                  .now = now};
  FindManager(installation, is_new, found);
  return found;
}

std::string DriftEntryFor(Ownership ownership, const FoundFlux& found) {
  std::string entry = Describe(ownership, found);
  for (const auto& [coded, code] : kDriftCodes) {
    if (coded == ownership && found.manager.empty()) entry += code;
  }
  return entry;
}

std::optional<Ownership> OwnershipInDrift(std::span<const std::string> drift) {
  for (const auto& [ownership, code] : kDriftCodes) {
    if (drift.size() == 1 && drift.front().ends_with(code)) return ownership;
  }
  return std::nullopt;
}

}  // namespace flux::checks
