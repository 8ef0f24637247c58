#include "provider/bootstrap_git/resource.h"

#include <algorithm>

#include "provider/bootstrap_git/claims.h"
#include "provider/bootstrap_git/ineffective_settings.h"
#include "provider/bootstrap_git/plan_update.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/common/attribute_names.h"
#include "provider/common/go_state.h"
#include "provider/common/installing_resource.h"

namespace flux::provider {
namespace {

using tf::Value;

bool AreSameFiles(const Value& a, const Value& b) {
  const auto same_file = [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.has_value() && y.second.has_value() &&
           manifests::IsSameFile(x.first, x.second.AsString(), y.second.AsString());
  };
  return a.has_value() && b.has_value() && std::ranges::equal(a.members(), b.members(), same_file);
}

class BootstrapGit final : public InstallingResource {
 public:
  explicit BootstrapGit(Services& services)
      : InstallingResource(BootstrapGitSchema(), BootstrapGitAttributes, UsesGit::kYes, services) {}

  Value UpgradeState(Value state) const override { return UpgradeGoState(std::move(state)); }

 private:
  Result<lifecycle::Spec> ToSpec(const tf::Change& change, const PrivateState& private_state,
                                 const source::GitSettings& git) const override {
    return ToBootstrapSpec(change, private_state, git);
  }

  Result<lifecycle::PriorState> ToPriorState(const Value& state, const PrivateState& private_state,
                                             const source::GitSettings& git) const override {
    return ToBootstrapPriorState(state, private_state, git);
  }

  Status ClaimForCreateOrUpdate(const Planning& planning, const RunClaims::Writer& writer,
                                bool /*is_known*/) const override {
    return ClaimFilesForCreateOrUpdate(planning, writer);
  }

  Status ClaimForDestroy(const Planning& planning,
                         const lifecycle::PriorState& prior) const override {
    return ClaimFilesForDestroy(planning, prior);
  }

  void IgnoreEquivalentChanges(tf::Change& change) const override {
    IgnoreLineEndingChanges(change, attr::kKustomizationOverride);
    const Value& prior_files = change.prior[attr::kAdditionalFiles];
    if (AreSameFiles(change.planned[attr::kAdditionalFiles], prior_files))
      change.planned.Put(attr::kAdditionalFiles, prior_files);
  }

  Status PlanUpdate(Planning& planning) const override { return PlanBootstrapUpdate(planning); }

  std::set<std::string> IneffectiveAttributes(const tf::Change& change) const override {
    return ListIneffectiveAttributes(change);
  }

  Status AddPlanWarnings(Planning& planning) const override {
    return WarnOfIneffectiveSettings(planning);
  }

  Value WithOutcome(Value state, const lifecycle::Outcome& outcome) const override {
    if (!state[attr::kRepositoryFiles].is_unknown()) return state;
    return state.With(attr::kRepositoryFiles, ToRepositoryFiles(state, outcome.files));
  }

  Value WithObservation(Value state, const lifecycle::Observation& seen,
                        PrivateState private_state) const override {
    if (seen.disowned_file.empty() && !seen.upgrade) return state;
    Value::StringMembers files = state[attr::kRepositoryFiles].AsStringMap();
    files.erase(seen.disowned_file);
    if (const std::optional<manifests::CommittedUpgrade>& upgrade = seen.upgrade) {
      if (private_state.VersionBeforeUpgradeInGit().empty())
        private_state.SetVersionBeforeUpgradeInGit(state[attr::kVersion].AsString());
      state.Put(attr::kVersion, upgrade->version);
      files[upgrade->path] =
          ToRepositoryFiles(state, {{upgrade->path, upgrade->content}})[upgrade->path].AsString();
    }
    return state.With(attr::kRepositoryFiles, Value::StringMap(files));
  }

  Value WithImported(Value state, const lifecycle::PriorState& prior) const override {
    Value::StringMembers files;
    for (const auto& [path, recorded] : prior.files) files[path] = recorded.content.value_or("");
    return state.With(attr::kRepositoryFiles, Value::StringMap(files));
  }

  Result<std::function<bool()>> WatchForOtherWriter(const Value& state,
                                                    const source::GitSettings& git) const override {
    const std::string location = TRY(LocationOfFiles(state, git.branch));
    return [this, location] { return services().claims().HasWriter(location); };
  }
};

}  // namespace

std::unique_ptr<tf::Resource> NewBootstrapGit(Services& services) {
  return std::make_unique<BootstrapGit>(services);
}

}  // namespace flux::provider
