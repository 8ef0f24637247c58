#include "provider/bootstrap_git/refresh.h"

#include "internal/bootstrap/observe.h"
#include "provider/bootstrap_git/latest.h"
#include "provider/bootstrap_git/model.h"

namespace flux::provider {

using bootstrap::Task;
using tf::Value;

Result<Value> Refresh(const Task& task, Value state, tf::PrivateData& notes) {
  TRY(NoteLatest(task, state, notes));
  const bootstrap::Observation seen =
      TRY(bootstrap::Observe(task, TRY(ToRecord(state, notes, task.environment.git))));
  notes.Set(note::kUnobserved, "");
  NoteProvenance(seen.provenance, notes);
  state.Put("drift", Value::StringList(seen.drift));
  if (!seen.disowned_file.empty()) {
    Value::StringMembers files = state["repository_files"].AsStringMap();
    files.erase(seen.disowned_file);
    state.Put("repository_files", Value::StringMap(files));
  }
  if (seen.objects) state.Put("objects", Value::StringMap(*seen.objects));
  return state;
}

}  // namespace flux::provider
