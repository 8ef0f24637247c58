// The smallest Flux that builds, in the namespace `ns`: its files, its objects and changes to them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/cluster/installation.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/paths.h"
#include "tests/support/forecast_world.h"
#include "tests/support/objects.h"

namespace flux::test {

inline constexpr const char* kComponentsPath = "prod/ns/gotk-components.yaml";
inline constexpr const char* kSyncPath = "prod/ns/gotk-sync.yaml";
inline constexpr const char* kKustomizationPath = "prod/ns/kustomization.yaml";

inline forecast::BuildContext Building() { return {Context()}; }

inline manifests::FilesSpec SpecAt(std::string path = "prod") {
  return {.sync = {.namespace_name = "ns",
                   .url = "https://git.test/fleet.git",
                   .path = std::move(path)}};
}

// The default kustomization.yaml, which ends in its list of resources, followed by `more`.
inline std::string DefaultPlus(std::string_view more) {
  return std::string(manifests::kDefaultKustomization).append(more);
}

// Both arguments are as in Patched().
inline std::string SyncFile(std::string_view root = "", std::string_view source = "") {
  return document::ToYamlStream(std::vector{SourceObject(source), RootObject(root)});
}

// Flux's three files in `path`/ns, together with `others`, which take precedence.
inline FileMap FluxFiles(FileMap others = {}, const std::string& path = "prod") {
  others.emplace(path + "/ns/gotk-components.yaml",
                 document::ToYaml(Stub(cluster::NamespaceRef("ns"), kFluxPart)) + "---" +
                     Controller("source-controller", "v0.0.1") + "\n---" +
                     Controller("kustomize-controller", "v0.0.1"));
  others.emplace(path + "/ns/gotk-sync.yaml", SyncFile("spec: {path: ./" + path + "}"));
  others.emplace(path + "/ns/kustomization.yaml", DefaultPlus(""));
  return others;
}

inline source::Revision RevisionWith(FileMap files) {
  const auto view = std::make_shared<MemoryFiles>(std::move(files));
  return {view, view};
}

inline forecast::FluxBuild BuildOf(const FileMap& files) {
  return Must(forecast::BuildFlux(Building(), MemoryFiles(files), SpecAt()));
}

inline forecast::FluxBuild BuildWith(std::string_view root = "", std::string_view source = "") {
  return BuildOf(FluxFiles({{kSyncPath, SyncFile(root, source)}}));
}

// The provider's own commit to the branch "main", which has the files `before`.
inline forecast::PlannedCommit CommitOf(const FileMap& before, const FileChanges& changes) {
  forecast::PlannedCommit commit{
      .base = {"main", RevisionWith(before), true}, .changes = changes, .own_changes = changes};
  commit.after = commit.base.tip.WithChanges(changes);
  return commit;
}

// That commit as a whole change, for a Flux that follows the branch.
inline forecast::PlannedChange ChangeOf(const FileMap& before, const FileChanges& changes) {
  forecast::PlannedChange change{.commit = CommitOf(before, changes)};
  change.former.directory = "prod/ns";
  if (before.contains(kSyncPath)) {
    change.former.build = BuildOf(before);
    change.former.owned = forecast::OwnedObjects(*change.former.build, {});
  }
  change.desired.followed = {"branch \"main\"", true, change.commit.after};
  change.desired.build =
      Must(forecast::BuildFlux(Building(), *change.commit.after.files, SpecAt()));
  change.owned = forecast::OwnedObjects(change.desired.build, {});
  return change;
}

// A healthy installation of FluxFiles(). Both arguments are as in Patched().
inline cluster::Installation RunningFlux(std::string_view root = "", std::string_view source = "") {
  constexpr const char* kReady = "status: {conditions: [{type: Ready, status: 'True'}]}";
  return {.namespace_object = Stub(cluster::NamespaceRef("ns"), kFluxPart),
          .controllers = {Patched(FromYaml(Controller("kustomize-controller", "v0.0.1")),
                                  "status: {readyReplicas: 1}")},
          .source = Patched(SourceObject(kReady), source),
          .root = Patched(WithInventory(RootObject(kReady), {cluster::RootRef("ns")}), root)};
}

// A forecast in which the root applies `objects`, unless it is `unknown`.
inline forecast::Forecast RootApplies(cluster::ObjectRefs objects,
                                      std::optional<Error> unknown = std::nullopt) {
  forecast::Forecast result;
  result.kustomizations[cluster::RootRef("ns")] = {
      .kustomization = RootObject(),
      .source = std::make_shared<forecast::Source>(
          forecast::Source{cluster::SourceRef("ns"), SourceObject()}),
      .unknown = std::move(unknown),
      .objects = std::move(objects)};
  return result;
}

}  // namespace flux::test
