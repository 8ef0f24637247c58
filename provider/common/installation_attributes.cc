#include "provider/common/installation_attributes.h"

#include "provider/common/attribute_names.h"
#include "provider/common/setup_attributes.h"
#include "provider/common/timeouts.h"
#include "provider/config/kubernetes_settings.h"

namespace flux::provider {
namespace {

using enum OnChange;
using enum OnImport;
using tf::Bool;
using tf::String;

tf::Validator UserAndPassword() {
  return tf::Satisfies("`user:password`",
                       [](const std::string& text) { return text.empty() || text.contains(':'); });
}

Field WaitForField(lifecycle::WaitFor* wait_for) {
  return Field([wait_for](const tf::Value& value) {
    *wait_for = lifecycle::WaitFor::kSync;
    if (value.AsString() == "tree") *wait_for = lifecycle::WaitFor::kTree;
    if (value.AsString() == "none") *wait_for = lifecycle::WaitFor::kNone;
    return Status();
  });
}

}  // namespace

AttributeTable InstallationAttributes(lifecycle::Spec& spec) {
  AttributeTable table{
      {ResourceKubernetesAttribute()},
      {TimeoutsAttribute({"create", "read", "update", "delete"}), Field(), kLeaveUnset, kSaveOnly},
      {String(attr::kRegistryCredentials,
              "The registry login to write to `image_pull_secret`. It is stored in state.")
           .Sensitive()
           .Validate(UserAndPassword()),
       &spec.registry_credentials, kStoreUnlessEmpty},
      {String(attr::kRegistryCredentialsWo,
              "The registry login to write to `image_pull_secret`. It is not stored in the plan or "
              "in state.")
           .WriteOnly()
           .ConflictsWith(attr::kRegistryCredentials)
           .Validate(UserAndPassword())},
      {tf::Number(attr::kRegistryCredentialsWoVersion,
                  "Change this number to write `registry_credentials_wo` to the cluster again.")
           .Needs(attr::kRegistryCredentialsWo)},
      {String("wait_for",
              "What an apply waits for. `sync` waits for the controllers, the root source "
              "and the root Kustomization. `tree` also waits for what the root Kustomization "
              "applies, at any depth, with its dependencies and sources.")
           .Fallback("sync")
           .Validate(tf::OneOf({"sync", "tree", "none"})),
       WaitForField(&spec.wait_for)},
      {Bool("allow_prune",
            "Allow a change that deletes objects from the cluster, or whose deletions the provider "
            "cannot predict. Without this setting, the plan lists the objects and fails."),
       &spec.allow_prune, kLeaveUnset, kSaveOnly},
      {Bool("allow_downgrade",
            "Allow a lower `version`, if that release supports the API versions that the cluster "
            "has stored."),
       &spec.allow_downgrade, kLeaveUnset, kSaveOnly},
      {Bool(attr::kAllowUnreachableDestroy,
            "If the cluster no longer answers, a refresh only warns, and a destroy removes any "
            "files from Git and succeeds. Apply this setting before the destroy."),
       &spec.allow_unreachable_destroy, kLeaveUnset, kSaveOnly},
      {Bool("keep_namespace",
            "On destroy, keep the namespace. The namespace is always kept if it existed before "
            "Flux, or if it holds anything that is not Flux's.")
           .Default(false),
       &spec.keep_namespace, kLeaveUnset, kSaveOnly},
      {Bool("prune_on_destroy",
            "On destroy, first delete everything that Flux deployed, in reverse dependency order."),
       &spec.prune_on_destroy, kLeaveUnset, kSaveOnly},
      {String(attr::kId, "The namespace, which is also the import ID.").Computed()},
      {tf::StringMap(
           attr::kObjects,
           "A short digest of each object built from Flux's files, by `Kind/namespace/name`, "
           "so that a plan shows which objects change.")
           .Computed()},
      {tf::StringList(attr::kChanges,
                      "What the planned apply does, in words. It keeps its value until the next "
                      "change, and never causes one.")
           .Computed(),
       Field(), kLeaveUnset, kSaveOnly},
      {tf::StringList(
           attr::kDrift,
           "What the last refresh found changed in Git or the cluster. An apply repairs it.")
           .Computed()},
  };
  return Concatenate(std::move(table), SetupAttributes(spec));
}

tf::Attributes InstallingSchemaAttributes(AttributeTable (*make_table)(lifecycle::Spec&)) {
  tf::Attributes attributes = SchemaAttributes(make_table);
  // The data source shares `namespace`, but only a resource can be replaced or imported.
  for (tf::Attribute& attribute : attributes) {
    if (attribute.name == attr::kNamespace)
      attribute = std::move(attribute).RequiresReplace().Identifies();
  }
  return attributes;
}

void ValidateInstallation(const tf::Value& config, tf::Diagnostics& diagnostics) {
  ValidateSetup(config, diagnostics);
  for (const char* name : {attr::kRegistryCredentials, attr::kRegistryCredentialsWo}) {
    if (!config[name].AsString().empty() && config[attr::kImagePullSecret].is_null()) {
      diagnostics.AddError(
          "The registry login has no Secret",
          fmt::format("Set image_pull_secret to the name of the Secret that should hold {}.", name),
          name);
    }
  }
}

}  // namespace flux::provider
