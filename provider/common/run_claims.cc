#include "provider/common/run_claims.h"

namespace flux::provider {
namespace {

Status RefuseHandover(const std::string& location, const RunClaims::Writer& leaving,
                      const RunClaims::Writer& arriving) {
  return Refuse("A path cannot change hands in one apply",
                fmt::format("The resource for {} moves away from {}, and the resource for {} would "
                            "write there. Move the first to a path that nothing uses and apply. "
                            "Then give its former path to the second.",
                            leaving.cluster, location, arriving.cluster));
}

}  // namespace

Status RunClaims::ClaimWrite(const std::string& location, const Writer& writer) {
  const std::scoped_lock lock(mutex_);
  if (departures_.contains(location))
    return RefuseHandover(location, departures_.at(location), writer);
  for (const Writer& other : writers_[location]) {
    if (writer.MayReplace(other)) continue;
    return Refuse(
        "Two resources claim the same path",
        fmt::format("Two flux_bootstrap_git resources, for {} and {}, both write {}. "
                    "Give each its own path, or set git_mode = \"read_only\" on all but one.",
                    other.cluster, writer.cluster, location));
  }
  writers_[location].push_back(writer);
  return {};
}

bool RunClaims::HasWriter(const std::string& location) {
  const std::scoped_lock lock(mutex_);
  return writers_.contains(location);
}

Status RunClaims::ClaimDeparture(const std::string& location, const Writer& writer) {
  const std::scoped_lock lock(mutex_);
  if (writers_.contains(location))
    return RefuseHandover(location, writer, writers_.at(location).front());
  departures_.emplace(location, writer);
  return {};
}

Status RunClaims::ClaimInstall(const std::string& namespace_name, const Writer& writer) {
  const std::scoped_lock lock(mutex_);
  const auto [other, is_first] = installers_.try_emplace({writer.cluster, namespace_name}, writer);
  if (is_first || writer.MayReplace(other->second)) return {};
  return Refuse("Two resources claim the same Flux",
                fmt::format("Two flux_install resources both install Flux in namespace {} of {}. "
                            "Check the `kubernetes` attribute of each.",
                            namespace_name, writer.cluster));
}

Status RunClaims::ClaimFlux(const std::string& address, const std::string& namespace_name,
                            Intent intent) {
  const std::scoped_lock lock(mutex_);
  if (installations_.try_emplace({address, namespace_name}, intent).first->second == intent)
    return {};
  return Refuse(
      "A renamed resource would uninstall its own Flux",
      fmt::format(
          "This plan destroys one resource and has another for the same Flux, in namespace {} of "
          "the cluster at {}. If the resource or its key was renamed, or a flux_install takes over "
          "from a flux_bootstrap_git, add a moved block:\n\n"
          "  moved {{\n    from = OLD_ADDRESS\n    to   = NEW_ADDRESS\n  }}",
          namespace_name, address));
}

Status RunClaims::ClaimSyncedFiles(const std::string& location, Intent intent) {
  const std::scoped_lock lock(mutex_);
  if (synced_files_.try_emplace(location, intent).first->second == intent) return {};
  return Refuse(
      "A follower would delete its own Flux",
      fmt::format(
          "This plan removes {} from Git. A resource with git_mode = \"read_only\" syncs those "
          "files, and its Flux is not yet protected from pruning itself. To protect it, first "
          "apply any change to that resource alone, such as a change to `timeouts`.",
          location));
}

void RunClaims::Clear() {
  const std::scoped_lock lock(mutex_);
  writers_.clear();
  departures_.clear();
  installers_.clear();
  installations_.clear();
  synced_files_.clear();
}

}  // namespace flux::provider
