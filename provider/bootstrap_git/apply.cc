#include "provider/bootstrap_git/apply.h"

#include "internal/bootstrap/converge.h"
#include "provider/bootstrap_git/latest.h"
#include "provider/bootstrap_git/model.h"

namespace flux::provider {

using bootstrap::Task;
using tf::Value;

Result<Value> Apply(const Task& task, const tf::Change& change, tf::PrivateData& notes) {
  const bootstrap::GitSettings& git = task.environment.git;
  bootstrap::Spec spec = TRY(ToSpec(change, notes, git));
  TRY(ResolveLatest(task, spec.files.components));
  std::optional<bootstrap::Record> previous;
  if (!change.creates()) previous = TRY(ToRecord(change.prior, notes, git));
  const bootstrap::Outcome outcome =
      TRY(bootstrap::Converge(task, {spec, previous ? &*previous : nullptr}));
  NoteApplied(spec, git, outcome.provenance, notes);
  NoteSeenCommit(outcome.commit, git, notes);

  Value state = change.planned.With("id", spec.namespace_name());
  // If someone's commit has changed either since the plan, the next refresh catches up.
  if (state["repository_files"].is_unknown())
    state.Put("repository_files", FilesValue(state, outcome.files));
  if (state["objects"].is_unknown()) state.Put("objects", Value::StringMap(outcome.objects));
  return state;
}

}  // namespace flux::provider
