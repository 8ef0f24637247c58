#include <algorithm>
#include <array>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/manifests/check_parts.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/suggest.h"
#include "internal/release/catalog.h"

namespace flux::manifests {
namespace {

using document::Node;

struct Gate {
  std::string_view controller;
  std::string_view name;
  int minor = 0;  // with `patch`, the first release of Flux 2 that has it
  int patch = 0;

  release::Version since() const { return {2, minor, patch}; }
};

// From internal/features in each controller. None has yet been taken away.
constexpr auto kGates = std::to_array<Gate>({
    {"source-controller", "CacheSecretsAndConfigMaps"},
    {"source-controller", "ObjectLevelWorkloadIdentity", 6},

    {"kustomize-controller", "CacheSecretsAndConfigMaps"},
    {"kustomize-controller", "DisableStatusPollerCache"},
    {"kustomize-controller", "DisableFailFastBehavior", 1},
    {"kustomize-controller", "StrictPostBuildSubstitutions", 3},
    {"kustomize-controller", "GroupChangeLog", 5},
    {"kustomize-controller", "ObjectLevelWorkloadIdentity", 6},
    {"kustomize-controller", "AdditiveCELDependencyCheck", 7},
    {"kustomize-controller", "CancelHealthCheckOnNewRevision", 7},
    {"kustomize-controller", "ExternalArtifact", 7},
    {"kustomize-controller", "DisableConfigWatchers", 7, 4},
    {"kustomize-controller", "DirectSourceFetch", 8},
    {"kustomize-controller", "MigrateAPIVersion", 8, 6},

    {"helm-controller", "AllowDNSLookups"},
    {"helm-controller", "CacheSecretsAndConfigMaps"},
    {"helm-controller", "CorrectDrift"},
    {"helm-controller", "DetectDrift"},
    {"helm-controller", "OOMWatch"},
    {"helm-controller", "AdoptLegacyReleases", 2},
    {"helm-controller", "DisableChartDigestTracking", 6},
    {"helm-controller", "AdditiveCELDependencyCheck", 7},
    {"helm-controller", "ExternalArtifact", 7},
    {"helm-controller", "ObjectLevelWorkloadIdentity", 7},
    {"helm-controller", "DisableConfigWatchers", 7, 4},
    {"helm-controller", "CancelHealthCheckOnNewRevision", 8},
    {"helm-controller", "DirectSourceFetch", 8},
    {"helm-controller", "UseHelm3Defaults", 8},
    {"helm-controller", "DefaultToRetryOnFailure", 8, 2},

    {"notification-controller", "CacheSecretsAndConfigMaps"},
    {"notification-controller", "ObjectLevelWorkloadIdentity", 6},
    {"notification-controller", "DisableConfigWatchers", 7, 4},

    {"image-reflector-controller", "CacheSecretsAndConfigMaps"},
    {"image-reflector-controller", "ObjectLevelWorkloadIdentity", 6},

    {"image-automation-controller", "CacheSecretsAndConfigMaps"},
    {"image-automation-controller", "GitAllBranchReferences"},
    {"image-automation-controller", "GitForcePushBranch"},
    {"image-automation-controller", "GitShallowClone"},
    {"image-automation-controller", "ObjectLevelWorkloadIdentity", 6},
    {"image-automation-controller", "GitSparseCheckout", 7},

    {"source-watcher", "DirectSourceFetch", 8},
});

bool IsGoBool(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings = {
      "1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"};
  return std::ranges::count(kSpellings, text) > 0;
}

// Empty if `controller` has the gate in `version`.
std::string WhyMissing(std::string_view controller, std::string_view name,
                       const release::Version& version) {
  std::vector<std::string_view> own;
  std::vector<std::string_view> owners;
  for (const Gate& gate : kGates) {
    if (gate.controller == controller && gate.name == name) {
      // A release candidate has the gates of its release.
      if (gate.since() <= release::Version{version.major, version.minor, version.patch}) return "";
      return fmt::format("The gate needs Flux {} or later, and this is {}.",
                         gate.since().ToString(), version.ToString());
    }
    if (gate.controller == controller) own.push_back(gate.name);
    if (gate.name == name) owners.push_back(gate.controller);
  }
  return owners.empty() ? Suggest(name, own)
                        : fmt::format("The gate belongs to {}.", Join(owners, ", "));
}

}  // namespace

void CheckFeatureGates(const Node& deployment, const release::Version& version,
                       std::vector<Finding>& findings) {
  const std::string_view controller = ControllerOf(deployment);
  // An override can change the image, and it is the image that has the gates.
  const std::string& image = Manager(deployment)["image"].text();
  const bool is_newer = version > release::NewestKnownVersion();
  const std::optional<release::Version> known =
      is_newer ? std::nullopt : release::IdentifyRelease({&image, 1}, version);
  const release::Version running = known.value_or(version);
  if (controller == "source-watcher" && running < release::Version{2, 8, 0}) return;  // reads none

  for (const std::string_view list : FlagValues(deployment, "--feature-gates")) {
    for (const std::string_view entry : Split(list, ',')) {
      if (entry.empty()) continue;
      const auto pair = Cut(entry, "=");
      if (!pair || !IsGoBool(Trim(pair->second))) {
        findings.push_back(
            {.summary = "A feature gate would crash a controller",
             .detail = fmt::format("{} has {} in --feature-gates. Write Name=true or Name=false.",
                                   Describe(deployment), Quote(entry))});
        continue;
      }
      const std::string_view name = Trim(pair->first);
      const std::string why = WhyMissing(controller, name, running);
      if (why.empty()) continue;
      if (known) {
        findings.push_back(
            {.summary = "A feature gate would crash a controller",
             .detail = fmt::format("{} sets the feature gate {}, which {} does not have. {}",
                                   Describe(deployment), Quote(name), controller, why)});
      } else {
        findings.push_back(
            {.severity = Finding::Severity::kWarning,
             .summary = "A feature gate could not be checked",
             .detail = fmt::format(
                 "{} sets the feature gate {}, and will not start unless {} has it. The provider "
                 "knows only the gates of the Flux releases up to {}. {}",
                 Describe(deployment), Quote(name), image, release::NewestKnownVersion().ToString(),
                 why)});
      }
    }
  }
}

}  // namespace flux::manifests
