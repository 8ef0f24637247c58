#include "provider/path_claims.h"

namespace flux::provider {

Status PathClaims::Claim(const std::string& place, const Claimant& claimant) {
  const std::scoped_lock lock(mutex_);
  for (const Claimant& other : claims_[place]) {
    // Terraform does not say which resource it is planning, and it plans a replacement twice: as an
    // update, and then as a create.
    if (other.cluster == claimant.cluster && !other.creates && claimant.creates) continue;
    return std::unexpected(
        Error{ErrorCode::kInvalid,
              fmt::format("Two flux_bootstrap_git resources, for {} and {}, both write {}. "
                          "Give each its own path, or set git_mode = \"read_only\" on all but one.",
                          other.cluster, claimant.cluster, place),
              "Two resources claim the same path"});
  }
  claims_[place].push_back(claimant);
  return {};
}

void PathClaims::Clear() {
  const std::scoped_lock lock(mutex_);
  claims_.clear();
}

}  // namespace flux::provider
