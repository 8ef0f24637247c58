#include "provider/bootstrap_git/schema.h"

#include "internal/tf/validators.h"
#include "provider/kubernetes_settings.h"
#include "provider/rendering.h"
#include "provider/timeouts.h"

namespace flux::provider {
namespace {

using tf::Bool;
using tf::String;

tf::Validator UserAndPassword() {
  return tf::Satisfies("`user:password`",
                       [](const std::string& text) { return text.empty() || text.contains(':'); });
}

}  // namespace

tf::Schema BootstrapGitSchema() {
  tf::Attributes attributes = RenderingAttributes();
  attributes.insert(
      attributes.end(),
      {VersionAttribute(),
       NamespaceAttribute().RequiresReplace().Identifies(),
       OwnKubernetesAttribute(),
       TimeoutsAttribute({"create", "read", "update", "delete"}),
       Bool("keep_kustomization",
            "Git owns `kustomization.yaml`, even with an override: it is built, written only if it "
            "is missing, and never removed by a destroy."),
       Bool("disable_secret_creation", "Leave the Secret called `secret_name` to someone else."),
       String("registry_credentials",
              "The login to write to `image_pull_secret`. It is kept in state.")
           .Sensitive()
           .Validate(UserAndPassword()),
       String("registry_credentials_wo",
              "The login to write to `image_pull_secret`, kept out of plan and state.")
           .WriteOnly()
           .ConflictsWith("registry_credentials")
           .Validate(UserAndPassword()),
       tf::Number("registry_credentials_wo_version", "Change it to write the registry login again.")
           .Needs("registry_credentials_wo"),
       String("git_mode",
              "With `read_only`, Git must already hold the files, and is never written.")
           .Fallback("push")
           .Validate(tf::OneOf({"push", "read_only"})),
       String("wait_for",
              "What an apply waits for. `sync` is the controllers, the root GitRepository and the "
              "root Kustomization; `tree` is also all that the root leads to.")
           .Fallback("sync")
           .Validate(tf::OneOf({"sync", "tree", "none"})),
       Bool("allow_prune",
            "Permit a change after which objects are deleted, or for which the provider cannot "
            "tell. "
            "Without it, the plan lists them and refuses."),
       Bool("allow_downgrade", "Permit a lower `version`, where the stored API versions allow it."),
       Bool("allow_unreachable_destroy",
            "If the cluster no longer answers, a refresh only warns, and a destroy removes the "
            "files from Git and succeeds. Apply this setting before the destroy."),
       Bool("delete_git_manifests", "On destroy, remove the files from Git.").Default(true),
       Bool("keep_namespace",
            "On destroy, leave the namespace. It is also left if it was there before Flux, or if "
            "it holds anything that is not Flux's.")
           .Default(false),
       Bool("prune_on_destroy",
            "On destroy, first remove all that Flux deployed, in reverse dependency order."),
       String("repository_files_mode",
              "With `digest`, `repository_files` holds each file's SHA-256, for short plans and "
              "small state.")
           .Fallback("content")
           .Validate(tf::OneOf({"content", "digest"})),
       String("id", "The namespace, which is also the import ID.").Computed(),
       tf::StringMap("repository_files", "The files that this resource owns, by path.").Computed(),
       tf::StringMap(
           "objects",
           "A short digest of each object that the files build, by `Kind/namespace/name`, "
           "so that a plan shows which ones change.")
           .Computed(),
       tf::StringList(
           "drift",
           "What the last refresh found changed in Git or the cluster. An apply repairs it.")
           .Computed()});
  return {
      "Commits Flux's manifests to Git, installs them in a cluster, and waits until Flux syncs "
      "itself from the repository.",
      std::move(attributes)};
}

void ValidateBootstrapGit(const tf::Value& config, tf::Diagnostics& diagnostics) {
  ValidateRendering(config, diagnostics);
  for (const char* name : {"registry_credentials", "registry_credentials_wo"}) {
    if (!config[name].AsString().empty() && config["image_pull_secret"].is_null()) {
      diagnostics.AddError("The registry login has no Secret",
                           fmt::format("Set image_pull_secret to the name of the Secret that {} is "
                                       "to be written to.",
                                       name),
                           name);
    }
  }
}

}  // namespace flux::provider
