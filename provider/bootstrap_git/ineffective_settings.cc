#include "provider/bootstrap_git/ineffective_settings.h"

#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/lifecycle/settings_in_git.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/bootstrap_git/spec.h"
#include "provider/common/attribute_names.h"
#include "provider/common/rendering_attributes.h"

namespace flux::provider {
namespace {

using tf::Value;

Value ValuesOf(manifests::FilesSpec spec) {
  Value values;
  for (const AttributeEntry& entry : RenderingAttributes(spec)) {
    if (entry.field.get) values.Put(entry.attribute.name, entry.field.get());
  }
  return values;
}

// The files do not show these settings, so only a plan that brings them in can name them.
bool IsUnrecoverable(const std::string& name) {
  return name == "controllers" || name.ends_with("_spec") || name.contains("manifests");
}

Result<std::vector<std::string>> FindIneffectiveSettings(Planning& planning) {
  const tf::Change& change = planning.change;
  const lifecycle::Environment environment = TRY(planning.Environment());
  const lifecycle::Spec spec =
      TRY(ToBootstrapSpec(change, planning.private_state, environment.git));
  std::optional<lifecycle::PriorState> prior;
  if (!change.creates())
    prior = TRY(ToBootstrapPriorState(change.prior, planning.private_state, environment.git));
  const std::optional<manifests::FilesSpec> in_git = TRY(lifecycle::ReadSettingsInGit(
      {planning.context, environment, planning.warnings}, {spec, prior ? &*prior : nullptr},
      planning.private_state.SeenCommit(environment.git)));
  if (!in_git) return {};

  const Value configured = ValuesOf(spec.files);
  const Value found = ValuesOf(*in_git);
  std::vector<std::string> settings;
  for (const std::string& name : ListIneffectiveAttributes(change)) {
    const bool is_set = !change.config[name].is_null();
    const bool is_changed = change.creates() ? is_set : change.planned[name] != change.prior[name];
    const bool differs = configured[name] != found[name];
    if (!(differs ? is_set || is_changed : is_changed && IsUnrecoverable(name))) continue;
    const std::string& text = found[name].text();
    const bool shows_value = differs && !text.empty() && name != attr::kKustomizationOverride;
    settings.push_back(shows_value ? fmt::format("{} (Git has {})", name, text) : name);
  }
  const manifests::SyncOptions& sync = in_git->sync;
  if (const Result<Url> url = git::ParseAddress(sync.url); url && sync.url != spec.files.sync.url)
    settings.push_back(fmt::format("git.url (Flux follows {})", source::SyncUrl({.url = *url})));
  if (!sync.branch.empty() && sync.branch != spec.files.sync.branch)
    settings.push_back(fmt::format("git.branch (Flux follows {})", sync.branch));
  return settings;
}

}  // namespace

std::set<std::string> ListIneffectiveAttributes(const tf::Change& change) {
  if (!LeavesFilesToGit(change.planned)) return {};
  std::set<std::string> names;
  for (const tf::Attribute& attribute : SchemaAttributes(RenderingAttributes))
    names.insert(attribute.name);
  // These two say where the files are.
  names.erase(attr::kPath);
  names.erase(attr::kNamespace);
  return names;
}

Status WarnOfIneffectiveSettings(Planning& planning) {
  if (!LeavesFilesToGit(planning.change.planned) || !planning.change.config.IsWhollyKnown() ||
      !planning.CanConnect())
    return {};
  const Result<std::vector<std::string>> settings = FindIneffectiveSettings(planning);
  if (!settings || settings->empty()) return planning.context.Check();
  planning.warnings.Add(
      "Some settings have no effect",
      fmt::format("Git already has Flux's files, and in this git_mode it owns them. These settings "
                  "do not change them:{}\n\nMake such changes in Git, and remove the settings here "
                  "or give them the same values.",
                  Bullets(*settings)));
  return {};
}

}  // namespace flux::provider
