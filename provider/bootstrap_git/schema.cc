#include "provider/bootstrap_git/schema.h"

#include "internal/delivery/modes.h"
#include "provider/common/attribute_names.h"
#include "provider/common/installation_attributes.h"
#include "provider/common/rendering_attributes.h"

namespace flux::provider {
namespace {

using enum OnChange;
using enum OnImport;
using tf::Bool;
using tf::String;

Field GitModeField(std::shared_ptr<const delivery::Delivery>* delivery) {
  return Field([delivery](const tf::Value& mode) {
    *delivery = delivery::DeliveryFor(mode.AsString());
    return Status();
  });
}

// How the resource uses the repository.
AttributeTable RepositoryAttributes(lifecycle::Spec& spec) {
  return {
      {String(attr::kGitMode,
              "How Flux's files reach Git. With `pull_request`, each change waits for a request to "
              "be merged. With `seed`, they are committed only if Git has none, and Git owns them "
              "from then on. With `read_only`, the repository must already hold them.")
           .Fallback(delivery::kDefaultMode)
           .Validate(tf::OneOf(delivery::ModeNames())),
       GitModeField(&spec.delivery)},
      {Bool("keep_kustomization",
            "Leave `kustomization.yaml` as it is in Git, even if `kustomization_override` is set. "
            "The provider builds the file that Git has, writes it only if it is missing, and does "
            "not remove it on destroy."),
       &spec.files.keep_kustomization},
      {Bool("disable_secret_creation",
            "Do not create or update the Secret that `secret_name` names. Something else must "
            "provide it."),
       NegatedField(&spec.manage_source_secret), kStoreUnlessEmpty},
      {Bool("delete_git_manifests", "On destroy, remove Flux's files from Git.").Default(true),
       &spec.delete_git_manifests, kLeaveUnset, kSaveOnly},
      {String(attr::kRepositoryFilesMode,
              "What `repository_files` holds. With `digest`, it is each file's SHA-256 instead of "
              "its content, which keeps plans short and state small.")
           .Fallback("content")
           .Validate(tf::OneOf({"content", "digest"}))},
      {tf::StringMap(attr::kRepositoryFiles, "The files that this resource owns, by path.")
           .Computed()},
  };
}

}  // namespace

AttributeTable BootstrapGitAttributes(lifecycle::Spec& spec) {
  return Concatenate(Concatenate(RenderingAttributes(spec.files), InstallationAttributes(spec)),
                     RepositoryAttributes(spec));
}

tf::Schema BootstrapGitSchema() {
  return {
      "Commits Flux's manifests to Git, installs them in a cluster, and waits until Flux syncs "
      "itself from the repository.",
      InstallingSchemaAttributes(BootstrapGitAttributes)};
}

bool ManagesFiles(const tf::Value& attributes) {
  return delivery::DeliveryFor(attributes[attr::kGitMode].AsString())->manages_files();
}

bool LeavesFilesToGit(const tf::Value& attributes) {
  return delivery::DeliveryFor(attributes[attr::kGitMode].AsString())->leaves_files_to_git();
}

}  // namespace flux::provider
