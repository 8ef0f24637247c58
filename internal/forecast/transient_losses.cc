#include "internal/forecast/transient_losses.h"

#include "internal/forecast/kustomization.h"

namespace flux::forecast {
namespace {

// Builds the settings of one forecast with the files of another. Returns nullopt if the build
// fails, since Flux then prunes nothing.
Result<std::optional<ObjectRefs>> BuildMixture(const Context& context,
                                               const KustomizationForecast& settings,
                                               const KustomizationForecast& files,
                                               kustomize::RemoteLoader* remote) {
  KustomizationForecast mixture{.kustomization = settings.kustomization, .source = files.source};
  const auto variables = [&] {
    const Node& post_build = settings.kustomization["spec"]["postBuild"];
    Variables assumed;
    // A forecast whose files use no variable has not loaded any, so fall back on the other
    // forecast's variables.
    if (post_build["substituteFrom"].is_list()) {
      assumed = settings.variables.value_or(files.variables.value_or(Variables()));
    }
    assumed.Add(post_build["substitute"]);
    return assumed;
  };
  TRY(ForecastKustomization(context, {variables, remote}, mixture));
  if (mixture.unknown) return std::nullopt;
  return std::move(mixture.objects);
}

}  // namespace

Result<TransientLosses> ForecastTransientLosses(const Context& context,
                                                const TransientLossInputs& change) {
  TransientLosses transient_losses;
  const KustomizationForecast* root = change.after.Find(change.root);
  for (const auto& entry : change.live) {
    const ObjectRef& ref = entry.first;
    const KustomizationForecast* before = change.before.Find(ref);
    const KustomizationForecast* after = change.after.Find(ref);
    if (before == nullptr || after == nullptr || before->source->ref != after->source->ref)
      continue;
    const bool is_root = ref == change.root;
    const bool shares_root_source = root != nullptr && after->source->ref == root->source->ref;
    // The provider's commit changes only Flux's own directory, which only the root builds.
    const bool files_change = before->source->identity != after->source->identity ||
                              (change.files_change && shares_root_source);
    if (is_root ? change.root_is_suspended : !files_change) continue;

    const auto add = [&](const ObjectRefs& applied, const KustomizationForecast& settings,
                         const KustomizationForecast& files) -> Status {
      const std::optional<ObjectRefs> built =
          TRY(BuildMixture(context, settings, files, change.remote));
      for (const ObjectRef& object : applied) {
        if (built && !ContainsOrReplaces(*built, object)) transient_losses[ref].insert(object);
      }
      return {};
    };
    if (!HaveSameSettings(*before, *after)) {
      TRY(add(before->objects, *before, *after));
      // A child of the same source gets its new settings from a parent that has the new files.
      if (is_root || !shares_root_source) TRY(add(before->objects, *after, *before));
    }
    // The live spec can differ from the one in Git, if the parent Kustomization is failing or is
    // told not to update it.
    const KustomizationForecast live{.kustomization = entry.second, .variables = before->variables};
    if (HaveSameSettings(live, *before)) continue;
    const std::optional<ObjectRefs> applied =
        TRY(BuildMixture(context, live, *before, change.remote));
    if (applied) TRY(add(*applied, live, *after));
  }
  return transient_losses;
}

}  // namespace flux::forecast
