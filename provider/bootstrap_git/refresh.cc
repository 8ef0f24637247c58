#include "provider/bootstrap_git/refresh.h"

#include "internal/bootstrap/observe.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using tf::Value;

Result<Value> RefreshBootstrapGit(const bootstrap::Task& task, Value state,
                                  PrivateState private_state) {
  const bootstrap::GitSettings& git = task.environment.git;
  TRY(RememberLatest(task, state, private_state));
  const bool may_follow_upgrade =
      !state[attr::kEmbeddedManifests].AsBool() && !FollowsLatest(state) &&
      !release::IsLocalDirectory(state[attr::kManifestsPath].AsString());
  const bootstrap::Observation seen =
      TRY(bootstrap::Observe(task, TRY(ToRecord(state, private_state, git)), may_follow_upgrade));
  private_state.SetRefreshWasSkipped(false);
  private_state.SetRefreshSawPause(seen.is_paused);
  private_state.SetSeenCommit(seen.commit, git);
  private_state.SetProvenance(seen.provenance);
  state.Put(attr::kDrift, Value::StringList(seen.drift));

  Value::StringMembers files = state[attr::kRepositoryFiles].AsStringMap();
  files.erase(seen.disowned_file);
  if (const std::optional<bootstrap::CommittedUpgrade>& upgrade = seen.upgrade) {
    if (private_state.VersionBeforeUpgradeInGit().empty())
      private_state.SetVersionBeforeUpgradeInGit(state[attr::kVersion].AsString());
    state.Put(attr::kVersion, upgrade->version);
    files[upgrade->path] =
        ToRepositoryFiles(state, {{upgrade->path, upgrade->content}})[upgrade->path].AsString();
  }
  if (!seen.disowned_file.empty() || seen.upgrade)
    state.Put(attr::kRepositoryFiles, Value::StringMap(files));
  if (seen.objects) state.Put(attr::kObjects, Value::StringMap(*seen.objects));
  return state;
}

}  // namespace flux::provider
