#include "internal/bootstrap/move.h"

#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/hold.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/objects.h"
#include "internal/readiness/status.h"

namespace flux::bootstrap {
namespace {

bool SourceMoves(const Node& live, const FluxBuild& build) {
  const Node& source = build.source();
  // A value that only the controller can fill in cannot be compared.
  if (manifests::SubstitutesVariables(build.root()) && manifests::NeedsSubstitution(source)) {
    return false;
  }
  return !live.is_null() &&
         (!FollowSameRef(live, source) || live["spec"]["secretRef"] != source["spec"]["secretRef"]);
}

bool RootMoves(const Node& live, const FluxBuild& build) {
  const Node& from = live["spec"];
  const Node& to = build.root()["spec"];
  return CleanPath(from["path"].AsString()).value_or("") !=
             CleanPath(to["path"].AsString()).value_or("") ||
         cluster::SourceOf(live) != cluster::SourceOf(build.root());
}

// Without `optional`, to which the API server gives a default.
std::vector<std::string> VariableSources(const Node& root) {
  std::vector<std::string> names;
  for (const Node& from : root["spec"]["postBuild"]["substituteFrom"].items()) {
    names.push_back(from["kind"].AsString() + "/" + from["name"].AsString());
  }
  return names;
}

std::unexpected<Error> CannotMove(const Node& object, std::string_view why) {
  return Refuse("Flux cannot be moved",
                fmt::format("Flux must be pointed at another URL, ref, path or Secret, but {} {}",
                            ObjectRef::Of(object).ToString(), why));
}

}  // namespace

bool Repoints(const Installation& installation, const Goal& goal) {
  return !installation.root.is_null() &&
         (SourceMoves(installation.source, goal.build) || RootMoves(installation.root, goal.build));
}

bool IsMove(const Installation& installation, const Goal& goal) {
  return IsHeld(installation.root) || Repoints(installation, goal);
}

bool BuildsDifferently(const Node& live, const Node& next) {
  const auto differs = [&](const char* flag) {
    return live["spec"][flag].AsBool() != next["spec"][flag].AsBool();
  };
  return forecast::BuildSettingsOf(live) != forecast::BuildSettingsOf(next) ||
         live["spec"]["postBuild"]["substitute"] != next["spec"]["postBuild"]["substitute"] ||
         VariableSources(live) != VariableSources(next) ||
         live["spec"]["ignore"] != next["spec"]["ignore"] || differs("prune") || differs("force");
}

bool ChangesHowRootBuilds(const Installation& installation, const Goal& goal) {
  const Node& live = installation.root;
  const Node& next = goal.build.root();
  const bool is_syncing =
      installation.IsRunning() && !live["spec"]["suspend"].AsBool() &&
      readiness::StatusOf(installation.source).state == readiness::State::kReady;
  return !live.is_null() && !installation.source.is_null() && is_syncing &&
         IsOursToApply(next, live, next) && BuildsDifferently(live, next);
}

Status CheckMayMove(const Installation& installation, const Goal& goal) {
  if (!Repoints(installation, goal)) return {};
  constexpr std::string_view kLeftAlone =
      "is not the provider's to change: a kustomize.toolkit.fluxcd.io/reconcile or /ssa mark "
      "protects it, or it holds variables that only Flux can substitute. Remove those first.";
  const FluxBuild& build = goal.build;
  const Node& source = installation.source;
  const Node& root = installation.root;
  if (SourceMoves(source, build) && !IsOursToApply(build.source(), source, build.root())) {
    return CannotMove(source, kLeftAlone);
  }
  if (RootMoves(root, build) && !IsOursToApply(build.root(), root, build.root())) {
    return CannotMove(root, kLeftAlone);
  }
  if (source["spec"]["suspend"].AsBool()) {
    return CannotMove(source, "is suspended, and would fetch nothing. Resume it first.");
  }
  return {};
}

}  // namespace flux::bootstrap
