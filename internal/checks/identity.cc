#include "internal/checks/identity.h"

#include <algorithm>

#include "internal/base/encoding.h"

namespace flux::checks {
namespace {

constexpr std::string_view kManagedElsewhere = "Something else manages this Flux";
// An install creates the GitRepository and Kustomization within seconds of its claim. If they are
// still missing after this long, the install was abandoned.
constexpr int64_t kSecondsToInstall = 120;

// Whether one field of two sync locations can be equal. A missing live field matches any value, and
// so does a wanted field with a post-build variable.
bool FieldMatches(const std::optional<std::string>& live,
                  const std::optional<std::string>& wanted) {
  return !live || live == wanted || (wanted && wanted->contains("${"));
}

// Whether Flux syncs from one of `locations`. During a move, and before the GitRepository and
// Kustomization exist, only the claim has the intended location.
bool SyncsFromAny(const FoundFlux& found, std::span<const SyncLocation> locations) {
  const SyncLocation& live = found.follows;
  return std::ranges::any_of(locations, [&](const SyncLocation& location) {
    return found.claim.location_digest == location.Digest() ||
           (!live.empty() && FieldMatches(live.repository, location.repository) &&
            FieldMatches(live.ref, location.ref) && FieldMatches(live.path, location.path));
  });
}

bool IsBeingInstalled(const FoundFlux& found) {
  return !found.claim.owner.empty() && found.claim.uninstalling_until == 0 &&
         found.now < found.claim.since + kSecondsToInstall;
}

std::string DescribeOtherFlux(const FoundFlux& found) {
  if (!found.manager.empty()) return fmt::format("a Flux that {} manages", found.manager);
  if (!found.follows.empty()) return "a Flux that follows " + found.follows.ToString();
  if (!found.other_namespace.empty()) return "a Flux in namespace " + found.other_namespace;
  return IsBeingInstalled(found) ? "a Flux that another run is installing now"
                                 : "a Flux of its own";
}

std::unexpected<Error> RefuseAnotherCluster(Ownership ownership, const FoundFlux& found) {
  return Refuse("This is another cluster",
                Describe(ownership, found) +
                    ".\n\nCheck the kubeconfig and its context. If this Flux really is the one to "
                    "manage, remove the resource with `terraform state rm`, and import it again.");
}

}  // namespace

std::string SyncLocation::Digest() const {
  const std::string text =
      fmt::format("{}\n{}\n{}", repository.value_or(""), ref.value_or(""), path.value_or(""));
  return HexEncode(Sha256(text)).substr(0, 16);
}

std::string SyncLocation::ToString() const {
  std::string directory = path ? "./" + *path : "";
  if (!repository) return directory;
  return fmt::format("{}{}{} of {}", directory, path ? " at " : "", ref.value_or(""), *repository);
}

std::optional<bool> IsRecordedCluster(const Identity& recorded, const FoundFlux& found) {
  if (recorded.cluster_id.empty() || found.cluster_id.empty()) return std::nullopt;
  return recorded.cluster_id == found.cluster_id;
}

Ownership OwnershipOf(const Identity& recorded, const FoundFlux& found,
                      std::span<const SyncLocation> wanted, std::span<const SyncLocation> former) {
  const std::optional<bool> is_recorded = IsRecordedCluster(recorded, found);
  const bool has_our_id = found.claim.owner == IdentityIn(found, recorded).owner;
  // A resource with no recorded owner ID adopts the one in the claim, so a match proves nothing.
  const bool has_our_claim = has_our_id && !recorded.owner.empty();
  if (is_recorded.value_or(has_our_claim || found.has_moved_from_recorded_location ||
                           SyncsFromAny(found, former))) {
    const bool is_free = found.claim.owner.empty() || has_our_id;
    return is_free && found.manager.empty() ? Ownership::kOurs : Ownership::kTakenOver;
  }
  if (!found.manager.empty()) return Ownership::kOtherFlux;
  if (has_our_claim || SyncsFromAny(found, wanted)) return Ownership::kSameLocation;
  const bool has_flux = found.has_controllers || !found.follows.empty() ||
                        !found.other_namespace.empty() || IsBeingInstalled(found);
  return has_flux ? Ownership::kOtherFlux : Ownership::kNoFlux;
}

Ownership OwnershipForCreate(const FoundFlux& found, std::span<const SyncLocation> wanted) {
  if (!found.manager.empty()) return Ownership::kOtherFlux;
  // Another run may have created only one of its two sync objects so far. The other one's fields
  // would match any location, so only the claim can tell.
  if (IsBeingInstalled(found) && (!found.follows.repository || !found.follows.path)) {
    const bool is_same = std::ranges::any_of(wanted, [&](const SyncLocation& location) {
      return found.claim.location_digest == location.Digest();
    });
    return is_same ? Ownership::kSameLocation : Ownership::kOtherFlux;
  }
  if (SyncsFromAny(found, wanted)) return Ownership::kSameLocation;
  // A failed create releases its claim, and the user may have corrected its settings since. So a
  // Flux with other settings blocks a create only if it is claimed or in use.
  const bool is_taken = !found.follows.empty() && ((found.has_applied && found.has_controllers) ||
                                                   !found.claim.owner.empty());
  return is_taken ? Ownership::kOtherFlux : Ownership::kNoFlux;
}

Identity IdentityIn(const FoundFlux& found, const Identity& recorded) {
  Identity identity = recorded;
  if (!found.cluster_id.empty()) identity.cluster_id = found.cluster_id;
  if (recorded.owner.empty()) identity.owner = found.claim.owner;
  if (identity.owner.empty() || !IsRecordedCluster(recorded, found).value_or(true)) {
    identity.owner = HexEncode(Sha256(recorded.owner + "\n" + found.cluster_id)).substr(0, 32);
  }
  return identity;
}

Status CheckMayUpdate(Ownership ownership, const FoundFlux& found) {
  if (ownership == Ownership::kOtherFlux) return RefuseAnotherCluster(ownership, found);
  if (ownership != Ownership::kTakenOver) return {};
  return Refuse(
      std::string(kManagedElsewhere),
      fmt::format("{}, and the two would undo each other's changes.\n\nRemove this "
                  "resource: destroying it leaves the cluster and Git alone.{}",
                  Describe(ownership, found),
                  found.manager.empty() ? " To take Flux back, apply with -replace." : ""));
}

Status CheckMayCreate(Ownership ownership, const FoundFlux& found) {
  if (ownership != Ownership::kOtherFlux) return {};
  if (!found.manager.empty()) {
    return Refuse(std::string(kManagedElsewhere),
                  fmt::format("{} is managed by {}, and the two would undo each other's changes. "
                              "Remove that installation, or its claim on the objects, first.",
                              found.managed_object, found.manager));
  }
  return Refuse("Another Flux is installed here",
                fmt::format("Namespace {} of the cluster at {} has {}, which is not what this "
                            "configuration asks for.\n\nCheck the kubeconfig and its context. To "
                            "manage that Flux, import it, and then change its settings. If it "
                            "belongs to a resource that this one replaces, add a moved block.",
                            found.namespace_name, found.address, DescribeOtherFlux(found)));
}

Result<std::string> CheckMayDestroy(Ownership ownership, const FoundFlux& found) {
  if (ownership == Ownership::kSameLocation || ownership == Ownership::kOtherFlux) {
    return RefuseAnotherCluster(ownership, found);
  }
  return Describe(ownership, found);
}

std::string Describe(Ownership ownership, const FoundFlux& found) {
  const std::string another = fmt::format(
      "The cluster at {} is not the one that this resource bootstrapped", found.address);
  switch (ownership) {
    case Ownership::kOurs:
      return "";
    case Ownership::kTakenOver:
      return fmt::format("The Flux in namespace {} is now managed by {}", found.namespace_name,
                         found.manager.empty() ? "another Terraform resource" : found.manager);
    case Ownership::kNoFlux:
      return another + ", and Flux is not installed in it";
    case Ownership::kSameLocation:
      return another + ", and has a Flux that follows the same URL, ref and path";
    case Ownership::kOtherFlux:
      return fmt::format("{}, and has {}", another, DescribeOtherFlux(found));
  }
  std::unreachable();
}

}  // namespace flux::checks
