#include "provider/bootstrap_git/apply.h"

#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/converge.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using bootstrap::Task;
using tf::Value;

Result<Value> ApplyBootstrapGit(const Task& task, const tf::Change& change,
                                PrivateState private_state) {
  const bootstrap::GitSettings& git = task.environment.git;
  bootstrap::Spec spec = TRY(ToSpec(change, private_state, git));
  TRY(ResolveLatest(task, spec.files.components));
  std::optional<bootstrap::Record> previous;
  if (!change.creates()) previous = TRY(ToRecord(change.prior, private_state, git));
  const bootstrap::Outcome outcome =
      TRY(bootstrap::Converge(task, {spec, previous ? &*previous : nullptr}));
  private_state.SetApplied(spec.files.components.version, outcome.commit, git, outcome.provenance);

  Value state = change.planned.With(attr::kId, spec.namespace_name());
  // Terraform requires the values that the plan knew. If someone's commit has changed the files or
  // the objects since the plan, the next refresh corrects them.
  if (state[attr::kRepositoryFiles].is_unknown())
    state.Put(attr::kRepositoryFiles, ToRepositoryFiles(state, outcome.files));
  if (state[attr::kObjects].is_unknown())
    state.Put(attr::kObjects, Value::StringMap(outcome.objects));
  return state;
}

Status ProtectFromPruning(const Task& task, const Value& state, PrivateState private_state) {
  const bootstrap::Record record = TRY(ToRecord(state, private_state, task.environment.git));
  private_state.SetProvenance(TRY(bootstrap::ClaimAndProtect(task, record)));
  return {};
}

}  // namespace flux::provider
