#include "internal/bootstrap/upgrade.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/manifests/recover.h"
#include "internal/manifests/upgrade.h"

namespace flux::bootstrap {
namespace {

// Their labels say, so a cluster that is already at the target costs no CRD body.
bool CrdsAreCurrent(const Installation& installation, const FluxBuild& target) {
  return std::ranges::all_of(installation.crds, [&](const Node& crd) {
    const Node& wanted = cluster::FindObject(target.objects, ObjectRef::Of(crd));
    const std::string& version = cluster::AppLabel(crd, "version");
    return wanted.is_null() ||
           (version == cluster::AppLabel(wanted, "version") && version != "latest");
  });
}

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
  return Refuse(
      "The upgrade needs a stop on the way",
      fmt::format("{}\n\nSet version to {} and apply, then go on to {}. Stored objects are "
                  "migrated at each step.",
                  cause, Join(stops, " and apply, then to "), target));
}

// An empty patch is enough to store an object again.
Node MigrationPatch(const Node& object) {
  Node entries = object["metadata"]["managedFields"];
  bool renames_version = false;
  for (Node& entry : entries.items()) {
    renames_version |= entry["apiVersion"] != object["apiVersion"];
    entry.Ensure("apiVersion") = object["apiVersion"];
  }
  if (!renames_version) return Node::Map();
  return Node::Map(
      {{"metadata", Node::Map({{"resourceVersion", object["metadata"]["resourceVersion"]},
                               {"managedFields", std::move(entries)}})}});
}

Status MigrateObject(const Task& task, Node object, bool must_store_again) {
  const ObjectRef ref = ObjectRef::Of(object);
  const RetryPolicy on_conflict{.max_attempts = 10,
                                .first_pause = std::chrono::milliseconds(10),
                                .retryable = cluster::IsConflict};
  bool is_stale = false;
  return Retry(task.context, on_conflict, [&]() -> Status {
    if (std::exchange(is_stale, true))
      object = TRY(cluster::GetOrNull(task, ref, /*metadata_only=*/true));
    const Node patch = MigrationPatch(object);
    if (patch.members().empty() && !must_store_again) return {};
    return cluster::PatchIfPresent(task, ref, patch);
  });
}

}  // namespace

std::optional<release::Version> FluxVersionOf(std::span<const Node> objects) {
  const Result<manifests::RecoveredComponents> recovered = manifests::RecoverComponents(objects);
  return recovered ? recovered->version : std::nullopt;
}

Result<std::vector<Node>> CheckUpgrade(const Task& task, const Spec& spec,
                                       const Installation& installation, const Goal& goal) {
  const std::optional<release::Version> running = FluxVersionOf(installation.controllers);
  const std::optional<release::Version> target = FluxVersionOf(goal.build.objects);
  // Where Flux follows other files, their version is not this configuration's choice.
  const bool is_our_choice =
      goal.standing == Goal::Standing::kSame || goal.standing == Goal::Standing::kAbsent;
  if (running && target && *target < *running && is_our_choice && !spec.allow_downgrade) {
    return Refuse(
        "The configuration is behind the cluster",
        fmt::format("The cluster runs Flux {0}, and the configuration asks for the older "
                    "{1}. Set version = \"{0}\"{2}, or set allow_downgrade = true if you mean "
                    "to go back.",
                    running->ToString(), target->ToString(),
                    spec.files.components.embedded ? " and remove embedded_manifests" : ""));
  }
  // The Go provider labels embedded manifests with whatever `version` says, so the images must
  // bear the labels out.
  if (installation.crds.empty() ||
      (running == target && CrdsAreCurrent(installation, goal.build))) {
    return {};
  }

  const std::vector<Node> crds = TRY(ListFluxCrds(task, cluster::Detail::kWhole));
  const manifests::UpgradePlan plan = manifests::PlanUpgrade(crds, goal.build.objects);
  if (!plan.blockers.empty()) {
    return RefuseJump(plan, target ? target->ToString() : spec.files.components.version);
  }
  std::vector<Node> to_migrate;
  for (const manifests::Migration& migration : plan.migrations) {
    to_migrate.push_back(cluster::FindObject(crds, kube::CrdRef(migration.crd)));
  }
  return to_migrate;
}

Status Migrate(const Task& task, const Node& crd) {
  const std::vector<kube::Resource> served = kube::ResourcesOfCrd(crd);
  if (served.empty()) return {};
  const Node only_storage = Node::List({served[0].version});
  const bool has_old_versions = crd["status"]["storedVersions"] != only_storage;
  const std::vector<Node> objects = TRY(cluster::ListObjectsOfCrd(task, crd));
  Log(LogLevel::kInfo, "migrating {} objects of {} to {}", objects.size(), cluster::NameOf(crd),
      served[0].version);
  TRY(ParallelFor(objects.size(), cluster::kParallelRequests,
                  [&](size_t i) { return MigrateObject(task, objects[i], has_old_versions); }));
  if (!has_old_versions) return {};
  TRY(task.cluster().Patch(
      task.context, ObjectRef::Of(crd),
      Node::Map({{"status", Node::Map({{"storedVersions", only_storage}})}}),
      {.manager = cluster::kFieldManager, .subresource = "status", .metadata_only = true}));
  return {};
}

}  // namespace flux::bootstrap
