#include "internal/bootstrap/namespace_change.h"

#include <algorithm>

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/outlook.h"
#include "internal/bootstrap/proposal.h"
#include "internal/checks/wording.h"

namespace flux::bootstrap {
namespace {

std::vector<std::string> FindDependants(const forecast::Forecast& forecast, const Spec& spec,
                                        const Record& previous) {
  const std::string& old_namespace = previous.spec.namespace_name();
  const ObjectRef old_source = cluster::SourceRef(old_namespace);
  const bool is_served =
      spec.files.components.options.watch_all_namespaces &&
      (previous.spec.keep_namespace || previous.provenance.namespace_is_foreign ||
       std::ranges::any_of(forecast.holdings, [&](const auto& entry) {
         return entry.second.objects.contains(cluster::NamespaceRef(old_namespace));
       }));
  std::vector<std::string> dependants;
  for (const auto& [ref, holding] : forecast.holdings) {
    if (holding.source->ref == old_source && !forecast.declared.contains(old_source)) {
      dependants.push_back(fmt::format("{} reads {}", ref.ToString(), old_source.ToString()));
    }
    for (const ObjectRef& object : holding.objects) {
      if (!is_served && object.ns == old_namespace && object.group().ends_with(".fluxcd.io")) {
        dependants.push_back(object.ToString() + " is in that namespace");
      }
    }
  }
  return dependants;
}

}  // namespace

Status CheckNamespaceChange(const Task& task, const Spec& spec, const Record& previous) {
  const Repository repository = TRY(OpenRepository(task, {spec, &previous}));
  git::BranchTip tip = TRY(repository.ReadTip(task));
  const git::Snapshot present = tip.snapshot;
  if (previous.spec.delete_git_manifests && !previous.spec.read_only) {
    tip.snapshot = WithChanges(present, TRY(RemovalsOf(previous, *present.files)));
  }
  const Proposal proposal = TRY(Propose(task, repository, {spec, nullptr}, {}, std::move(tip)));
  const Goal& goal = proposal.goal;
  if (!goal.followed.remote) return {};

  const LiveObjects none;
  const forecast::Forecast forecast =
      TRY(Outlook(task, repository, none)
              .Forecast({goal.build.source(), goal.build.root(), TRY(PathsOf(spec.files)).directory,
                         goal.followed.snapshot, &proposal.after}));
  std::vector<std::string> faults = FindDependants(forecast, spec, previous);
  const std::string old_directory = TRY(PathsOf(previous.spec.files)).directory;
  const std::optional<Error>& fault =
      forecast.Find(cluster::RootRef(spec.namespace_name()))->unknown;
  if (fault && fault->message.contains(old_directory)) {
    faults.push_back(fmt::format("{} stays in Git, and the path then does not build: {}",
                                 old_directory, fault->message));
  }
  if (faults.empty()) return {};
  return checks::Refuse(
      "Flux could not sync from the new namespace",
      fmt::format(
          "A new namespace uninstalls the Flux in {}, and the repository depends on it:{}\n\n"
          "To move anyway, destroy the resource, which leaves the workloads running. Then "
          "change these in Git, and apply with the new namespace.",
          previous.spec.namespace_name(), checks::Bullets(faults)));
}

}  // namespace flux::bootstrap
