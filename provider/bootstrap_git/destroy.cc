#include "provider/bootstrap_git/destroy.h"

#include "internal/checks/found_flux.h"
#include "internal/lifecycle/spec.h"
#include "internal/lifecycle/uninstall.h"
#include "provider/bootstrap_git/claims.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/common/attribute_names.h"
#include "provider/common/reachability.h"

namespace flux::provider {

Status DestroyBootstrapGit(const lifecycle::Operation& operation, const tf::Value& state,
                           const PrivateState& private_state, RunClaims& claims,
                           const std::string& why_unreachable) {
  const lifecycle::PriorState prior =
      TRY(ToPriorState(state, private_state, operation.environment.git));
  const std::string location = TRY(LocationOfFiles(state, operation.environment.git.branch));
  lifecycle::UninstallOptions options{
      .files_are_wanted = [&] { return claims.HasWriter(location); },
      .is_replaced = private_state.WasPlannedAsNew()};
  if (options.is_replaced)
    options.ownership_at_refresh = checks::OwnershipInDrift(state[attr::kDrift].AsStrings());
  if (why_unreachable.empty()) return lifecycle::Uninstall(operation, prior, options);

  TRY(lifecycle::UninstallFromGitOnly(operation, prior, options));
  operation.warnings.Add(
      kClusterIsUnreachable,
      fmt::format(
          "{}\n\nBecause allow_unreachable_destroy is set, nothing was removed from the cluster. "
          "If the cluster still exists, it still has Flux, Flux's Git credential in namespace {}, "
          "and the workloads. Revoke that credential, or run `flux uninstall` there.",
          why_unreachable, prior.spec.namespace_name()));
  return {};
}

}  // namespace flux::provider
