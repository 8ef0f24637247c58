#include "provider/bootstrap_git/refresh.h"

#include "internal/lifecycle/refresh.h"
#include "internal/manifests/record_recovery.h"
#include "internal/source/git_settings.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using tf::Value;

Result<Value> RefreshBootstrapGit(const lifecycle::Operation& operation, Value state,
                                  PrivateState private_state) {
  const source::GitSettings& git = operation.environment.git;
  TRY(RememberLatest(operation, state, private_state));
  const bool may_follow_upgrade =
      !state[attr::kEmbeddedManifests].AsBool() && !FollowsLatest(state) &&
      !release::IsLocalDirectory(state[attr::kManifestsPath].AsString());
  const lifecycle::Observation seen = TRY(lifecycle::Refresh(
      operation, TRY(ToPriorState(state, private_state, git)), may_follow_upgrade));
  private_state.SetRefreshWasSkipped(false);
  private_state.SetRefreshSawPause(seen.is_paused);
  private_state.SetSeenCommit(seen.commit, git);
  private_state.SetInstallationRecord(seen.record);
  state.Put(attr::kDrift, Value::StringList(seen.drift));

  Value::StringMembers files = state[attr::kRepositoryFiles].AsStringMap();
  files.erase(seen.disowned_file);
  if (const std::optional<manifests::CommittedUpgrade>& upgrade = seen.upgrade) {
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
