#include "provider/bootstrap_git/destroy.h"

#include "internal/bootstrap/uninstall.h"
#include "provider/bootstrap_git/claims.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/common/attribute_names.h"
#include "provider/common/reachability.h"

namespace flux::provider {

Status DestroyBootstrapGit(const bootstrap::Task& task, const tf::Value& state,
                           const PrivateState& private_state, RunClaims& claims,
                           const std::string& why_unreachable) {
  const bootstrap::Record record = TRY(ToRecord(state, private_state, task.environment.git));
  const std::string location = TRY(LocationOfFiles(state, task.environment.git.branch));
  bootstrap::UninstallOptions options{
      .files_are_wanted = [&] { return claims.HasWriter(location); },
      .is_replaced = private_state.WasPlannedAsNew()};
  if (options.is_replaced) options.drift_of_tainted = state[attr::kDrift].AsStrings();
  if (why_unreachable.empty()) return bootstrap::Uninstall(task, record, options);

  TRY(bootstrap::UninstallFromGitOnly(task, record, options));
  task.Warn(
      kClusterIsUnreachable,
      fmt::format(
          "{}\n\nBecause allow_unreachable_destroy is set, nothing was removed from the cluster. "
          "If the cluster still exists, it still has Flux, Flux's Git credential in namespace {}, "
          "and the workloads. Revoke that credential, or run `flux uninstall` there.",
          why_unreachable, record.spec.namespace_name()));
  return {};
}

}  // namespace flux::provider
