#include "internal/checks/unlisted_files.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/forecast/path_build.h"

namespace flux::checks {
namespace {

bool LooksLikeManifest(std::string_view path) {
  return !path.substr(path.rfind('/') + 1).starts_with('.') &&
         (path.ends_with(".yaml") || path.ends_with(".yml") || path.ends_with(".json"));
}

// Whether a Kustomization read `path`, or might have: a failed build may have stopped before it
// reached a file in its directory.
bool MayRead(const forecast::KustomizationForecast& predicted, const std::string& path) {
  return predicted.files.contains(path) ||
         (predicted.unknown && predicted.source->artifact &&
          IsWithin(path, forecast::PathOf(predicted.kustomization).value_or("")));
}

}  // namespace

std::set<std::string> FindUnreadManifests(const forecast::Forecast& forecast,
                                          std::set<std::string> paths) {
  std::erase_if(paths, [&](const std::string& path) {
    const auto may_read = [&](const auto& entry) { return MayRead(entry.second, path); };
    return !LooksLikeManifest(path) || std::ranges::any_of(forecast.kustomizations, may_read);
  });
  return paths;
}

Warnings WarnOfUnlistedFiles(const std::set<std::string>& paths) {
  if (paths.empty()) return {};
  return {
      {"Nothing lists an additional file",
       fmt::format("These additional_files are committed, but no kustomization names them, so "
                   "Flux will not apply them:{}\n\nList each under resources or patches, in "
                   "kustomization_override or in the kustomization.yaml that you maintain in Git.",
                   Bullets({paths.begin(), paths.end()}))}};
}

}  // namespace flux::checks
