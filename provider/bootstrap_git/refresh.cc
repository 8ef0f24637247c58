#include "provider/bootstrap_git/refresh.h"

#include "internal/bootstrap/observe.h"
#include "provider/bootstrap_git/latest.h"
#include "provider/bootstrap_git/model.h"

namespace flux::provider {

using bootstrap::Task;
using tf::Value;

Result<Value> Refresh(const Task& task, Value state, tf::PrivateData& notes) {
  TRY(NoteLatest(task, state, notes));
  const bool may_follow_upgrade = !state["embedded_manifests"].AsBool() && !FollowsLatest(state) &&
                                  !release::IsLocalDirectory(state["manifests_path"].AsString());
  const bootstrap::Observation seen = TRY(bootstrap::Observe(
      task, TRY(ToRecord(state, notes, task.environment.git)), may_follow_upgrade));
  notes.Set(note::kUnobserved, "");
  notes.Set(note::kPaused, seen.is_paused ? "true" : "");
  NoteSeenCommit(seen.commit, task.environment.git, notes);
  NoteProvenance(seen.provenance, notes);
  state.Put("drift", Value::StringList(seen.drift));

  Value::StringMembers files = state["repository_files"].AsStringMap();
  files.erase(seen.disowned_file);
  if (const std::optional<bootstrap::CommittedUpgrade>& upgrade = seen.upgrade) {
    if (notes.Get(note::kVersionBeforeGit).empty())
      notes.Set(note::kVersionBeforeGit, state["version"].AsString());
    state.Put("version", upgrade->version);
    files[upgrade->path] =
        FilesValue(state, {{upgrade->path, upgrade->content}})[upgrade->path].AsString();
  }
  if (!seen.disowned_file.empty() || seen.upgrade)
    state.Put("repository_files", Value::StringMap(files));
  if (seen.objects) state.Put("objects", Value::StringMap(*seen.objects));
  return state;
}

}  // namespace flux::provider
