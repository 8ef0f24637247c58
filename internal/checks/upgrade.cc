#include "internal/checks/upgrade.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/cluster/objects.h"
#include "internal/manifests/upgrade.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;

std::unexpected<Error> RefuseJump(const manifests::UpgradePlan& plan, const std::string& target) {
  std::vector<std::string> blockers;
  for (const manifests::Migration& blocker : plan.blockers) {
    blockers.push_back(fmt::format("{}, stored as {}", blocker.crd, blocker.storage_version));
  }
  std::vector<std::string> stops;
  for (const release::Version& stop : plan.stops) stops.push_back(stop.ToString());
  const std::string cause =
      fmt::format("Flux {} lacks the API versions at which the cluster stores these kinds:{}",
                  target, Bullets(blockers));
  if (stops.empty()) {
    return Refuse("Flux cannot go to this version", cause + "\n\nChoose a version that has them.");
  }
  return Refuse("The upgrade needs a stop on the way",
                fmt::format("{}\n\nUpgrade to {} and apply, then go on to {}. Stored objects are "
                            "migrated at each step.",
                            cause, Join(stops, " and apply, then to "), target));
}

}  // namespace

Status CheckIsNoDowngrade(const cluster::Installation& installation,
                          const forecast::DesiredState& desired,
                          const manifests::ComponentsSpec& spec) {
  const std::optional<release::Version> running = forecast::FluxVersionOf(installation.controllers);
  const std::optional<release::Version> target = forecast::FluxVersionOf(desired.build.objects);
  if (!running || !target || *target >= *running || desired.unmerged) return {};
  return Refuse(
      "The configuration is behind the cluster",
      fmt::format("The cluster runs Flux {0}, and the configuration asks for the older {1}. Set "
                  "version = \"{0}\"{2}, or set allow_downgrade = true if you mean to go back.",
                  running->ToString(), target->ToString(),
                  spec.embedded ? " and remove embedded_manifests" : ""));
}

bool MayNeedMigration(const cluster::Installation& installation,
                      const forecast::FluxBuild& target) {
  const auto is_current = [&](const Node& crd) {
    const Node& wanted = cluster::FindObject(target.objects, ObjectRef::Of(crd));
    const std::string& version = cluster::AppLabel(crd, "version");
    return wanted.is_null() ||
           (version == cluster::AppLabel(wanted, "version") && version != "latest");
  };
  // The controllers' images must agree too, because the Go provider labels its embedded manifests
  // with whatever `version` says.
  return !installation.crds.empty() && (forecast::FluxVersionOf(installation.controllers) !=
                                            forecast::FluxVersionOf(target.objects) ||
                                        !std::ranges::all_of(installation.crds, is_current));
}

Result<std::vector<Node>> FindCrdsToMigrate(std::span<const Node> live_crds,
                                            const forecast::FluxBuild& target,
                                            const manifests::ComponentsSpec& spec) {
  const manifests::UpgradePlan plan = manifests::PlanUpgrade(live_crds, target.objects);
  if (!plan.blockers.empty()) {
    const std::optional<release::Version> version = forecast::FluxVersionOf(target.objects);
    return RefuseJump(plan, version ? version->ToString() : spec.version);
  }
  std::vector<Node> to_migrate;
  for (const manifests::Migration& migration : plan.migrations)
    to_migrate.push_back(cluster::FindObject(live_crds, kube::CrdRef(migration.crd)));
  return to_migrate;
}

std::optional<release::Version> FindHalfInstalledRelease(
    const cluster::Installation& installation) {
  const auto newest_label = [](const std::vector<Node>& objects) {
    std::optional<release::Version> newest;
    for (const Node& object : objects) {
      const Result<release::Version> version =
          release::ParseVersion(cluster::AppLabel(object, "version"));
      if (version && (!newest || *version > *newest)) newest = *version;
    }
    return newest;
  };
  std::optional<release::Version> of_crds = newest_label(installation.crds);
  const std::optional<release::Version> of_controllers = newest_label(installation.controllers);
  if (!of_crds || !of_controllers || of_crds->minor <= of_controllers->minor) return std::nullopt;
  return of_crds;
}

Warnings WarnOfStops(std::span<const release::Version> stops) {
  std::vector<std::string> names;
  for (const release::Version& stop : stops) names.push_back(stop.ToString());
  if (names.empty()) return {};
  return {
      {"The upgrade stops on the way",
       fmt::format("The cluster stores objects at API versions that the new release lacks, so "
                   "the apply first installs {}. The cluster must be able to pull the images of "
                   "each stop, and one timeout covers them all.",
                   Join(names, ", then "))}};
}

Warnings WarnOfOldKubernetes(const release::Version& flux, int server_major, int server_minor,
                             std::string_view server_text) {
  const release::Version minimum = manifests::MinimumKubernetes(flux);
  if (std::pair(server_major, server_minor) >= std::pair(minimum.major, minimum.minor)) return {};
  return {{"Kubernetes is older than Flux supports",
           fmt::format("Flux {} needs Kubernetes {}.{} or later, and the cluster runs {}.",
                       flux.ToString(), minimum.major, minimum.minor, server_text)}};
}

Warnings WarnOfUnservedVersions(const forecast::Forecast& forecast,
                                const forecast::FluxBuild& target) {
  std::vector<Node> objects;
  std::vector<const Node*> paths;
  for (const auto& [name, each] : forecast.kustomizations) {
    if (!each.kustomization["spec"]["kubeConfig"].is_null()) continue;
    for (const ObjectRef& ref : each.objects) {
      if (!ref.group().ends_with(".fluxcd.io")) continue;
      objects.push_back(cluster::StubOf(ref));
      paths.push_back(&each.kustomization["spec"]["path"]);
    }
  }
  std::vector<std::string> unserved;
  for (const auto& [index, served] : manifests::FindUnserved(objects, target.objects)) {
    const ObjectRef ref = ObjectRef::Of(objects[index]);
    unserved.push_back(fmt::format("{} under {} is {}; write {}", ref.ToString(),
                                   paths[index]->AsString(), ref.api_version, served));
  }
  if (unserved.empty()) return {};
  return {
      {"The repository uses API versions that this Flux lacks",
       "Flux will fail to apply these until they are changed in the source:" + Bullets(unserved)}};
}

}  // namespace flux::checks
