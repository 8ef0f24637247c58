#include "internal/forecast/move.h"

#include "internal/base/file_view.h"
#include "internal/cluster/pending_writes.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/objects.h"
#include "internal/readiness/status.h"
#include "internal/source/ref_choice.h"

namespace flux::forecast {
namespace {

// This leaves out `optional`, to which the API server gives a default.
std::vector<std::string> VariableSources(const Node& root) {
  std::vector<std::string> names;
  for (const Node& from : root["spec"]["postBuild"]["substituteFrom"].items()) {
    names.push_back(from["kind"].AsString() + "/" + from["name"].AsString());
  }
  return names;
}

bool ChangesHowRootBuilds(const cluster::Installation& installation, const Node& next) {
  const Node& live = installation.root;

  const bool is_syncing =
      installation.IsRunning() && !live["spec"]["suspend"].AsBool() &&
      readiness::StatusOf(installation.source).state == readiness::State::kReady;
  return !live.is_null() && !installation.source.is_null() && is_syncing &&
         cluster::MayApplyDirectly(next, live, next) && BuildsDifferently(live, next);
}

}  // namespace

bool SourceMoves(const Node& live_source, const FluxBuild& build) {
  const Node& source = build.source();
  // A value that only the controller can fill in cannot be compared.
  if (manifests::SubstitutesVariables(build.applier()) && manifests::NeedsSubstitution(source)) {
    return false;
  }
  return !live_source.is_null() &&
         (!source::FollowSameRef(live_source, source) ||
          live_source["spec"]["secretRef"] != source["spec"]["secretRef"]);
}

bool RootMoves(const Node& live_root, const FluxBuild& build) {
  const Node& from = live_root["spec"];
  const Node& to = build.root()["spec"];
  return CleanPath(from["path"].AsString()).value_or("") !=
             CleanPath(to["path"].AsString()).value_or("") ||
         cluster::SourceOf(live_root) != cluster::SourceOf(build.root());
}

bool Repoints(const cluster::Installation& installation, const FluxBuild& build) {
  return !installation.root.is_null() && build.has_sync() &&
         (SourceMoves(installation.source, build) || RootMoves(installation.root, build));
}

bool IsMove(const cluster::Installation& installation, const FluxBuild& build) {
  return build.has_sync() &&
         (cluster::IsSuspendedByProvider(installation.root) || Repoints(installation, build) ||
          (!build.is_self_managed && cluster::AppliesFlux(installation.root)));
}

bool MovesFlux(const cluster::Installation& installation, const PlannedChange& change) {
  return IsMove(installation, change.desired.build) ||
         (!installation.root.is_null() && change.former.move.changes_path());
}

bool BuildsDifferently(const Node& live, const Node& next) {
  const auto differs = [&](const char* flag) {
    return live["spec"][flag].AsBool() != next["spec"][flag].AsBool();
  };
  return BuildSettingsOf(live) != BuildSettingsOf(next) ||
         live["spec"]["postBuild"]["substitute"] != next["spec"]["postBuild"]["substitute"] ||
         VariableSources(live) != VariableSources(next) ||
         live["spec"]["ignore"] != next["spec"]["ignore"] || differs("prune") || differs("force");
}

bool NeedsSuspension(const cluster::Installation& installation, const PlannedChange& change) {
  return MovesFlux(installation, change) ||
         (!change.commit.changes.empty() && change.desired.followed.is_our_branch &&
          ChangesHowRootBuilds(installation, change.desired.build.root()));
}

}  // namespace flux::forecast
