#include "internal/lifecycle/change_list.h"

#include "internal/base/strings.h"
#include "internal/checks/change_list.h"
#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/secrets.h"
#include "internal/lifecycle/stops.h"
#include "internal/release/version.h"

namespace flux::lifecycle {
namespace {

using Lines = std::vector<std::string>;

void Append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

// A path or a name may hold anything, and each entry must stay one line.
Lines WithoutControlCharacters(Lines lines) {
  for (std::string& line : lines) {
    if (HasControlCharacter(line)) line = Quote(line);
  }
  return lines;
}

std::string ConfiguredVersion(const manifests::ComponentsSpec& components) {
  return components.embedded ? release::EmbeddedVersion().ToString() : components.version;
}

// The provider block's URL and branch are no attributes of the resource.
Lines DescribeMove(const Request& request) {
  const InstallationRecord& record = request.prior->record;
  const manifests::SyncOptions& sync = request.spec.files.sync;
  if (!request.spec.is_self_managed() || record.url.empty() || record.IsAt(sync)) return {};
  if (request.spec.git_owns_files()) {
    return {
        fmt::format("Read Flux's files from branch {} of {}, and follow the source that they name",
                    sync.branch, sync.url)};
  }
  return {fmt::format("Move from branch {} of {} to branch {} of {}", record.branch, record.url,
                      sync.branch, sync.url)};
}

// Flux's objects before the change, if they can be built.
Result<std::optional<forecast::FluxBuild>> FindFormerBuild(const Operation& operation,
                                                           const Request& request,
                                                           const forecast::PlannedChange& change) {
  if (request.spec.is_self_managed()) return change.former.build;
  if (request.spec.files == request.prior->spec.files) return change.desired.build;
  std::optional<forecast::DesiredState> former =
      TRY(forecast::IfItBuilds(BuildConfiguredState(operation, request.prior->spec.files)));
  if (!former) return std::nullopt;
  return std::move(former->build);
}

Result<Lines> DescribeUpgrade(const Operation& operation, const Request& request,
                              const forecast::PlannedChange& change,
                              const std::optional<forecast::FluxBuild>& before) {
  const std::vector<Node>& after = change.desired.of_our_branch().objects;
  const std::optional<release::Version> to = forecast::FluxVersionOf(after);
  std::optional<release::Version> from;
  if (before) from = forecast::FluxVersionOf(before->objects);
  // Git may have the release already, from a merge or from an apply that failed.
  if ((!from || from == to) && !request.spec.git_owns_files()) {
    const auto recorded =
        release::ParseVersion(ConfiguredVersion(request.prior->spec.files.components));
    if (recorded && ConfiguredVersion(request.spec.files.components) != recorded->ToString())
      from = *recorded;
  }
  if (!from || !to || from == to) return {};
  if (!before) return checks::DescribeVersionChange(*from, *to, {});

  std::vector<Stop> stops;
  if (!request.has_chosen_stops && ExplainWhyNoStops(request.spec, change).empty()) {
    stops = TRY(forecast::IfItBuilds(FindStops(operation, request, change, before->objects)))
                .value_or(std::vector<Stop>());
  }
  std::vector<checks::ReleaseObjects> way{before->objects};
  for (const Stop& stop : stops) way.emplace_back(stop.crds);
  way.emplace_back(after);
  Lines lines = checks::DescribeVersionChange(*from, *to, VersionsOf(stops));
  Append(lines, checks::DescribeMigrations(way));
  return lines;
}

Lines DescribeCommit(const Spec& spec, const forecast::PlannedCommit& commit) {
  if (commit.changes.empty() && !spec.delivery->needs_merge()) return {};
  if (commit.changes.empty()) return {"Close this resource's pull request, if one is open"};
  Lines files;
  for (const auto& [path, content] : commit.changes)
    files.push_back(content ? path : "the removal of " + path);
  return {spec.delivery->Describe(Join(files, ", "), commit.base.name)};
}

}  // namespace

Result<Lines> ListChangesOfCreate(const Request& request) {
  const Spec& spec = request.spec;
  const manifests::ComponentsOptions& options = spec.files.components.options;
  manifests::StringSet components = options.components;
  components.insert(options.components_extra.begin(), options.components_extra.end());
  const std::string release = fmt::format(
      "Flux {}, with {}", ConfiguredVersion(spec.files.components), Join(components, ", "));
  Lines lines{
      fmt::format("Install in namespace {}: {}", spec.namespace_name(),
                  spec.git_owns_files() ? "the Flux that Git has, or else " + release : release)};
  Append(lines, request.stated_changes);
  for (const ObjectRef& secret : ListManagedSecrets(spec))
    lines.push_back("Write " + secret.ToString());
  if (spec.is_self_managed()) {
    const std::string directory = TRY(manifests::PathsOf(spec.files)).directory;
    lines.push_back(spec.delivery->Describe("the files of " + directory, spec.files.sync.branch));
  }
  return WithoutControlCharacters(std::move(lines));
}

Lines ListStatedChanges(const Request& request) {
  Lines lines = DescribeMove(request);
  const std::string from = ConfiguredVersion(request.prior->spec.files.components);
  const std::string to = ConfiguredVersion(request.spec.files.components);
  if (from != to && !request.spec.git_owns_files())
    lines.push_back(fmt::format("Take Flux from {} to {}", from, to));
  Append(lines, request.stated_changes);
  lines.emplace_back("Update whichever of Flux's objects differ; only the apply can tell which");
  if (request.spec.is_self_managed())
    lines.push_back(
        request.spec.delivery->Describe("any files that differ", request.spec.files.sync.branch));
  return WithoutControlCharacters(std::move(lines));
}

Result<Lines> ListChanges(const Operation& operation, const Request& request,
                          const forecast::PlannedChange& change) {
  if (request.prior == nullptr) return ListChangesOfCreate(request);
  const std::optional<forecast::FluxBuild> before =
      TRY(FindFormerBuild(operation, request, change));
  Lines lines = DescribeMove(request);
  Append(lines, TRY(DescribeUpgrade(operation, request, change, before)));
  Append(lines, request.stated_changes);
  if (before)
    Append(lines,
           checks::DescribeObjectChanges(before->objects, change.desired.of_our_branch().objects));
  Append(lines, DescribeCommit(request.spec, change.commit));
  return WithoutControlCharacters(std::move(lines));
}

}  // namespace flux::lifecycle
