#include "provider/run_claims.h"

namespace flux::provider {

Status RunClaims::ClaimFiles(const std::string& place, const Writer& writer) {
  const std::scoped_lock lock(mutex_);
  for (const Writer& other : writers_[place]) {
    // Terraform does not say which resource it is planning, and it plans a replacement twice: as an
    // update, and then as a create.
    if (other.cluster == writer.cluster && !other.creates && writer.creates) continue;
    return std::unexpected(
        Error{ErrorCode::kInvalid,
              fmt::format("Two flux_bootstrap_git resources, for {} and {}, both write {}. "
                          "Give each its own path, or set git_mode = \"read_only\" on all but one.",
                          other.cluster, writer.cluster, place),
              "Two resources claim the same path"});
  }
  writers_[place].push_back(writer);
  return {};
}

bool RunClaims::IsWritten(const std::string& place) {
  const std::scoped_lock lock(mutex_);
  return writers_.contains(place);
}

Status RunClaims::ClaimFlux(const std::string& address, const std::string& namespace_name,
                            Use use) {
  const std::scoped_lock lock(mutex_);
  if (uses_.try_emplace({address, namespace_name}, use).first->second == use) return {};
  return std::unexpected(Error{
      ErrorCode::kInvalid,
      fmt::format(
          "This plan destroys one flux_bootstrap_git resource and has another for the same Flux, "
          "in "
          "namespace {} of the cluster at {}. If the resource or its key was renamed, say so:\n\n"
          "  moved {{\n    from = flux_bootstrap_git.OLD\n    to   = flux_bootstrap_git.NEW\n  }}",
          namespace_name, address),
      "A renamed resource would uninstall its own Flux"});
}

Status RunClaims::ClaimReadFiles(const std::string& place, Use use) {
  const std::scoped_lock lock(mutex_);
  if (read_files_.try_emplace(place, use).first->second == use) return {};
  return std::unexpected(Error{
      ErrorCode::kInvalid,
      fmt::format(
          "This plan takes {} out of Git. A resource with git_mode = \"read_only\" follows those "
          "files, "
          "and its Flux is not yet protected from pruning itself. First apply any change to that "
          "resource, such as to `timeouts`, by itself.",
          place),
      "A follower would delete its own Flux"});
}

void RunClaims::Clear() {
  const std::scoped_lock lock(mutex_);
  writers_.clear();
  uses_.clear();
  read_files_.clear();
}

}  // namespace flux::provider
