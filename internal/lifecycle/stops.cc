#include "internal/lifecycle/stops.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "internal/base/strings.h"
#include "internal/checks/build.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/flux_files.h"
#include "internal/manifests/upgrade.h"
#include "internal/release/catalog.h"
#include "internal/release/source.h"

namespace flux::lifecycle {
namespace {

// The settings to try for a stop, best first. The new ones may name fields, feature gates and
// images of the target release, so they wait for it, unless the change moves Flux as well.
std::vector<manifests::FilesSpec> SettingsForStops(const Request& request,
                                                   const forecast::PlannedChange& change) {
  const manifests::FilesSpec& wanted = request.spec.files;
  std::vector<manifests::FilesSpec> candidates{wanted};
  if (request.prior == nullptr || change.is_new_cluster) return candidates;
  manifests::FilesSpec former = request.prior->spec.files;
  const auto place_of = [](const manifests::SyncOptions& sync) {
    return std::tie(sync.kind, sync.url, sync.ref, sync.path, sync.secret_name);
  };
  const InstallationRecord& record = request.prior->record;
  if (place_of(former.sync) != place_of(wanted.sync) ||
      (wanted.is_self_managed && !record.url.empty() && !record.IsAt(wanted.sync)))
    return candidates;
  former.components.manifests_path = wanted.components.manifests_path;
  former.components.options.registry = wanted.components.options.registry;
  former.components.options.image_pull_secret = wanted.components.options.image_pull_secret;
  candidates.insert(candidates.begin(), std::move(former));
  return candidates;
}

Result<Stop> BuildStop(const Operation& operation, const forecast::PlannedChange& change,
                       const release::Version& version, manifests::FilesSpec files) {
  files.components.version = version.ToString();
  files.components.embedded = false;
  files.components.sha256.clear();
  FileMap rendered = TRY(
      manifests::RenderFiles(operation.context, operation.build_inputs(), files, nullptr, nullptr));
  // Without an override, the patches are those that Git has.
  const std::string kustomization = TRY(manifests::PathsOf(files)).kustomization;
  const FileView& after = *change.commit.after.files;
  if (!change.commit.files.contains(kustomization) && files.kustomization_override.empty() &&
      TRY(ReadIfPresent(after, kustomization)))
    rendered.erase(kustomization);
  const forecast::FluxBuild build = TRY(forecast::BuildFlux(
      operation.build_context(), MemoryFiles(after, {rendered.begin(), rendered.end()}), files));
  WarningLog repeated_later;
  TRY(checks::CheckBuild(build, repeated_later));

  Stop stop{version, std::move(files)};
  std::ranges::copy_if(build.objects, std::back_inserter(stop.crds), kube::IsCrd);
  return stop;
}

Result<Stop> PrepareStop(const Operation& operation, const Request& request,
                         const forecast::PlannedChange& change, const release::Version& version) {
  Result<Stop> stop;
  for (manifests::FilesSpec& files : SettingsForStops(request, change)) {
    stop = BuildStop(operation, change, version, std::move(files));
    if (!FailedWith(stop, ErrorCode::kInvalid)) break;
  }
  return While(fmt::format("preparing the upgrade's stop at Flux {}", version.ToString()),
               std::move(stop));
}

// The CRDs that keep `from` from going straight to `target`, each with its storage version.
std::vector<std::string> BlockersOf(std::span<const Node> from, std::span<const Node> target) {
  std::vector<std::string> blockers;
  for (const manifests::Migration& blocker : manifests::PlanUpgrade(from, target).blockers)
    blockers.push_back(blocker.crd + " " + blocker.storage_version);
  std::ranges::sort(blockers);
  return blockers;
}

// `newest` is the newest release that could be the next stop.
Result<Stop> FindNextStop(const Operation& operation, const Request& request,
                          const forecast::PlannedChange& change, std::span<const Node> from,
                          const release::Version& newest) {
  const std::vector<Node>& target = change.desired.build.objects;
  const std::vector<std::string> blockers = BlockersOf(from, target);
  std::string first_failure;
  for (const release::Version& version : release::KnownReleases()) {
    if (version > newest) continue;
    Result<Stop> stop = PrepareStop(operation, request, change, version);
    // A bucket answers 403 for a file that it lacks.
    if (FailedWith(stop, ErrorCode::kNotFound) || FailedWith(stop, ErrorCode::kForbidden)) {
      if (first_failure.empty()) first_failure = stop.error().message;
      continue;
    }
    const std::vector<Node> crds = TRY(stop).crds;
    // The former settings may have components that the target has dropped.
    if (!BlockersOf(from, crds).empty()) continue;
    if (!std::ranges::includes(BlockersOf(crds, target), blockers)) return stop;
    break;  // an earlier release would help even less
  }
  return Refuse(
      "The upgrade needs a release that cannot be found",
      fmt::format("The cluster stores objects at API versions that the new release lacks, "
                  "so the upgrade has to stop at Flux 2.{} on the way. No release that "
                  "would do is available. Add {} to the mirror. The first attempt was {}",
                  newest.minor, newest.ToString(), first_failure));
}

}  // namespace

std::vector<release::Version> VersionsOf(std::span<const Stop> stops) {
  std::vector<release::Version> versions;
  for (const Stop& stop : stops) versions.push_back(stop.version);
  return versions;
}

std::string ExplainWhyNoStops(const Spec& spec, const forecast::PlannedChange& change) {
  if (release::IsLocalDirectory(spec.files.components.manifests_path))
    return "manifests_path is a directory, which holds only one release";
  if (!spec.is_self_managed()) return "";
  if (!spec.delivery->manages_files()) return "in this git_mode, someone else commits each release";
  if (!change.desired.followed.is_our_branch)
    return "Flux follows " + change.desired.followed.description + ", not the provider's branch";
  return "";
}

Result<std::vector<Stop>> FindStops(const Operation& operation, const Request& request,
                                    const forecast::PlannedChange& change,
                                    std::span<const Node> from,
                                    const std::optional<release::Version>& first) {
  std::vector<Stop> stops;
  if (first) {
    Result<Stop> stop = PrepareStop(operation, request, change, *first);
    if (stop && BlockersOf(from, stop->crds).empty()) stops.push_back(*std::move(stop));
  }
  while (true) {
    const std::span<const Node> present = stops.empty() ? from : stops.back().crds;
    const manifests::UpgradePlan plan =
        manifests::PlanUpgrade(present, change.desired.build.objects);
    if (plan.blockers.empty()) return stops;
    if (plan.stops.empty()) return std::vector<Stop>();
    Stop next = TRY(FindNextStop(operation, request, change, present, plan.stops.front()));
    stops.push_back(std::move(next));
  }
}

}  // namespace flux::lifecycle
