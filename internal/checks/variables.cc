#include "internal/checks/variables.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/manifests/behaviour.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/objects.h"
#include "internal/readiness/pools.h"

namespace flux::checks {
namespace {

using document::Node;
using forecast::Forecast;
using forecast::KustomizationForecast;
using kube::ObjectRef;

constexpr size_t kMaxKustomizations = 10;

bool IsKustomizeController(const Node& object) {
  return manifests::ControllerOf(object) == cluster::kKustomizeController;
}

bool IsStrictController(const Node& object) {
  return IsKustomizeController(object) && manifests::SubstitutesStrictly(object);
}

std::vector<readiness::Pool> StrictPoolsOf(std::span<const Node> objects) {
  std::vector<readiness::Pool> pools = readiness::PoolsOf(objects);
  std::erase_if(pools,
                [](const readiness::Pool& pool) { return !IsStrictController(*pool.deployment); });
  return pools;
}

// Returns the invalid names in a Kustomization's `substitute`, and in the ConfigMaps and Secrets of
// its `substituteFrom` that the forecast has read.
std::vector<std::string> InvalidNamesOf(const KustomizationForecast& predicted,
                                        const Forecast& forecast) {
  const Node& post_build = predicted.kustomization["spec"]["postBuild"];
  forecast::Variables variables = predicted.variables.value_or(forecast::Variables());
  for (const Node& from : post_build["substituteFrom"].items()) {
    variables.AddFrom(cluster::FindObject(
        forecast.declared, {"v1", from["kind"].AsString(),
                            ObjectRef::Of(predicted.kustomization).ns, from["name"].AsString()}));
  }
  variables.Add(post_build["substitute"]);
  std::vector<std::string> names;
  for (const auto& [name, value] : variables.values) {
    if (!manifests::IsVariableName(name)) names.push_back(name);
  }
  return names;
}

void WarnOfInvalidNames(const Forecast& forecast, Warnings& warnings) {
  std::vector<std::string> invalid;
  for (const auto& [ref, predicted] : forecast.kustomizations) {
    for (const std::string& name : InvalidNamesOf(predicted, forecast)) {
      invalid.push_back(fmt::format("{}, of {}", Quote(name), ref.ToString()));
    }
  }
  if (invalid.empty()) return;
  warnings.push_back(
      {"A variable's name is not valid",
       fmt::format("Flux cannot build a Kustomization while its substitute or substituteFrom "
                   "defines one of these:{}\n\n{}",
                   Bullets(invalid), manifests::kVariableNameRule)});
}

std::string JoinWithLimit(std::vector<std::string> paragraphs) {
  if (const size_t count = paragraphs.size(); count > kMaxKustomizations) {
    paragraphs.resize(kMaxKustomizations);
    paragraphs.push_back(fmt::format("More Kustomizations have such variables: {} in all.", count));
  }
  return Join(paragraphs, "\n\n");
}

}  // namespace

bool BecomesStrict(std::span<const Node> running, std::span<const Node> target) {
  return std::ranges::any_of(running, IsKustomizeController) &&
         std::ranges::none_of(running, IsStrictController) &&
         std::ranges::any_of(target, IsStrictController);
}

Warnings CheckVariables(const Forecast& forecast, std::span<const Node> running,
                        std::span<const Node> target) {
  Warnings warnings;
  WarnOfInvalidNames(forecast, warnings);

  const std::vector<readiness::Pool> strict = StrictPoolsOf(target);
  std::vector<std::string> unset;
  std::vector<std::string> unchecked;
  for (const auto& [ref, predicted] : forecast.kustomizations) {
    const auto serves = [&](const readiness::Pool& pool) {
      return pool.Serves(predicted.kustomization);
    };
    if (!manifests::SubstitutesVariables(predicted.kustomization) ||
        std::ranges::none_of(strict, serves)) {
      continue;
    }
    if (predicted.unknown) {
      unchecked.push_back(fmt::format("{}: {}", ref.ToString(), predicted.unknown->message));
    }
    if (predicted.unset_variables.empty()) continue;
    const std::vector<std::string>& absent = predicted.variables->absent;
    if (absent.empty()) {
      unset.push_back(
          fmt::format("Under {}:{}", ref.ToString(), Bullets(predicted.unset_variables)));
      continue;
    }
    for (const std::string& use : predicted.unset_variables) {
      unchecked.push_back(
          fmt::format("{} has no value until {} is created with one", use, Join(absent, " or ")));
    }
  }

  constexpr std::string_view kRule =
      "From Flux 2.9, or with the feature gate StrictPostBuildSubstitutions, substitution fails on "
      "a variable that has neither a value nor a default.";
  if (!unset.empty()) {
    warnings.push_back(
        {"Variables with no value will stop the sync",
         fmt::format("{}\n\n{}\n\nGive each a value, or a default as in ${{name:=}}.", kRule,
                     JoinWithLimit(std::move(unset)))});
  }
  if (!unchecked.empty() && BecomesStrict(running, target)) {
    warnings.push_back(
        {"Some variables could not be checked",
         fmt::format(
             "{} The provider could not check the following, so check them before you apply:{}",
             kRule, Bullets(unchecked))});
  }
  return warnings;
}

}  // namespace flux::checks
