#include "provider/bootstrap_git/apply.h"

#include "internal/lifecycle/converge.h"
#include "internal/lifecycle/protect.h"
#include "internal/lifecycle/spec.h"
#include "internal/source/git_settings.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using lifecycle::Operation;
using tf::Value;

Result<Value> ApplyBootstrapGit(const Operation& operation, const tf::Change& change,
                                PrivateState private_state) {
  const source::GitSettings& git = operation.environment.git;
  lifecycle::Spec spec = TRY(ToSpec(change, private_state, git));
  TRY(ResolveLatest(operation, spec.files.components));
  std::optional<lifecycle::PriorState> prior;
  if (!change.creates()) prior = TRY(ToPriorState(change.prior, private_state, git));
  const lifecycle::Outcome outcome =
      TRY(lifecycle::Converge(operation, {spec, prior ? &*prior : nullptr}));
  private_state.SetApplied(spec.files.components.version, outcome.commit, git, outcome.record);

  Value state = change.planned.With(attr::kId, spec.namespace_name());
  // Terraform requires the values that the plan knew. If someone's commit has changed the files or
  // the objects since the plan, the next refresh corrects them.
  if (state[attr::kRepositoryFiles].is_unknown())
    state.Put(attr::kRepositoryFiles, ToRepositoryFiles(state, outcome.files));
  if (state[attr::kObjects].is_unknown())
    state.Put(attr::kObjects, Value::StringMap(outcome.objects));
  return state;
}

Status ProtectFromPruning(const Operation& operation, const Value& state,
                          PrivateState private_state) {
  const lifecycle::PriorState prior =
      TRY(ToPriorState(state, private_state, operation.environment.git));
  private_state.SetInstallationRecord(TRY(lifecycle::ClaimAndProtect(operation, prior)));
  return {};
}

}  // namespace flux::provider
