#include "provider/install/move.h"

#include "internal/manifests/paths.h"
#include "internal/manifests/recover.h"
#include "internal/tf/json.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/attribute_names.h"
#include "provider/common/go_state.h"
#include "provider/common/private_state.h"
#include "provider/install/schema.h"

namespace flux::provider {
namespace {

using tf::Value;

// State from before the URL and the branch were recorded has them in its gotk-sync.yaml.
Result<std::pair<std::string, std::string>> FindUrlAndBranch(const Value& sync_file,
                                                             const PrivateState& private_state) {
  const lifecycle::InstallationRecord record = private_state.GetInstallationRecord();
  if (!record.url.empty()) return std::pair(record.url, record.branch);
  if (const auto sync = manifests::RecoverSync(sync_file.AsString()))
    return std::pair(sync->url, sync->branch);
  return Refuse("The resource cannot be moved yet",
                "The state of the flux_bootstrap_git does not say which repository Flux follows. "
                "Run `terraform apply -refresh-only` with the former configuration first.");
}

}  // namespace

Result<Value> MoveFromBootstrapGit(tf::Operation& operation, std::string_view source_json) {
  const tf::Schema source_schema = BootstrapGitSchema();
  const Value former =
      UpgradeGoState(source_schema.Stored(TRY(tf::DecodeJson(source_json, source_schema.type()))));
  const manifests::FilePaths paths =
      TRY(manifests::PathsFor(former[attr::kPath].AsString(), former[attr::kNamespace].AsString()));
  const auto [url, branch] = TRY(FindUrlAndBranch(former[attr::kRepositoryFiles][paths.sync],
                                                  PrivateState(operation.private_data)));

  Value state;
  const tf::Schema schema = InstallSchema();
  for (const tf::Attribute& attribute : schema.attributes())
    state.Put(attribute.name, former[attribute.name]);
  // Configurations leave `kind` out, so it makes the move a change, whose refusals are errors.
  state.Put(attr::kSync, Value::Map({{"kind", manifests::kGitRepository},
                                     {"url", url},
                                     {"ref", Value::Map({{"branch", branch}})},
                                     {"path", former[attr::kPath]},
                                     {"interval", former["interval"]},
                                     {"secret_name", former["secret_name"]},
                                     {"source_spec", former["git_repository_spec"]},
                                     {"kustomization_spec", former["kustomization_spec"]}}));

  // A kustomization.yaml that the user maintains in Git is not among the resource's files.
  if (!former[attr::kKustomizationOverride].is_null() ||
      former[attr::kRepositoryFiles][paths.kustomization].is_null()) {
    operation.diagnostics.AddWarning(
        "The patches in Git are not moved",
        "flux_install does not read the kustomization.yaml in Flux's directory. Check that its "
        "patches are in `patches`, and that the other objects that it lists are in the source.");
  }
  return state;
}

}  // namespace flux::provider
