#include "internal/bootstrap/standing.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/followed_ref.h"
#include "internal/bootstrap/hold.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/recover.h"

namespace flux::bootstrap {
namespace {

using checks::SyncLocation;

// The Flux in another namespace may manage the CRDs, and leave ours alone.
void FindManager(const Installation& installation, bool is_new, checks::FoundFlux& found) {
  const std::string& ns = found.namespace_name;
  for (const std::vector<Node>* objects : {&installation.controllers, &installation.crds}) {
    for (const Node& object : *objects) {
      if (kube::IsCrd(object) && !is_new && cluster::AppLabel(object, "instance") != ns) continue;
      const std::string& manager = cluster::AppLabel(object, "managed-by");
      if (manager != "Helm" && manager != "flux-operator") continue;
      found.manager = manager == "Helm" ? manager : "Flux Operator";
      found.managed_object = ObjectRef::Of(object).ToString();
      return;
    }
  }
}

// A patch can change the URL, the ref and the path, so a place comes from a build where possible.
Result<std::vector<SyncLocation>> FormerPlaces(const Task& task, const Record& record,
                                               const Installation& installation,
                                               const FileView* tip) {
  const Provenance provenance = TRY(WithLastAddress(record, installation.source));
  FilesSpec files = record.spec.files;
  if (!provenance.url.empty()) {
    files.sync.url = provenance.url;
    files.sync.branch = provenance.branch;
  }
  const std::string path = TRY(CleanPath(files.sync.path));
  std::vector<SyncLocation> places{
      {RepositoryKey(files.sync.url), RefChoice{.value = files.sync.branch}.ToString(), path}};
  const auto add_built = [&](const FileView& view) -> Status {
    const auto build = TRY(IfItBuilds(BuildFlux(task.context, task.sources(), view, files)));
    if (build) places.push_back(PlaceOf(build->source(), build->root()));
    return {};
  };
  if (tip != nullptr) TRY(add_built(*tip));
  if (!files.kustomization_override.empty() || !files.sync.git_repository_spec.is_null() ||
      !files.sync.kustomization_spec.is_null()) {
    Result<FileMap> rendered = RenderFiles(task.context, task.sources(), files, &record, tip);
    if (rendered) TRY(add_built(MemoryFiles(*std::move(rendered))));
  }
  return places;
}

Result<std::string> RecordedSyncDigest(const Record& record) {
  const auto recorded = record.files.find(TRY(PathsOf(record.spec.files)).sync);
  return recorded == record.files.end() ? "" : recorded->second.digest.substr(0, 32);
}

}  // namespace

SyncLocation PlaceOf(const Node& source, const Node& root) {
  SyncLocation place;
  if (!source.is_null()) {
    place.repository = RepositoryKey(source["spec"]["url"].AsString());
    place.ref = RefChoice::Of(source).ToString();
  }
  if (!root.is_null()) place.path = forecast::PathOf(Unparked(root)).value_or("");
  return place;
}

checks::FoundFlux DescribeFound(const Task& task, const std::string& namespace_name,
                                const Installation& installation, bool is_new) {
  checks::FoundFlux found{.address = task.cluster().address(),
                          .namespace_name = namespace_name,
                          .cluster_id = installation.cluster_id,
                          .claim = cluster::Claim::Of(installation.namespace_object),
                          .follows = PlaceOf(installation.source, installation.root),
                          .has_controllers = !installation.controllers.empty(),
                          .has_applied = !cluster::InventoryOf(installation.root).empty(),
                          .now = cluster::SecondsSinceEpoch()};
  FindManager(installation, is_new, found);
  return found;
}

Result<Recognition> Recognize(const Task& task, const Spec& spec, const Record* previous,
                              const Installation& installation, const FluxBuild* wanted,
                              const FileView* tip) {
  const std::string& ns = spec.namespace_name();
  checks::FoundFlux found = DescribeFound(task, ns, installation, previous == nullptr);
  std::vector<SyncLocation> places;
  if (wanted != nullptr) {
    places.push_back(PlaceOf(wanted->source(), wanted->root()));
    // git.pull.url is another address of the repository that we push to.
    if (wanted->source()["spec"]["url"].AsString() == spec.files.sync.url) {
      places.push_back(places.front());
      places.back().repository = RepositoryKey(SyncUrl(task.environment.git.push));
    }
  }
  if (previous == nullptr) {
    return Recognition{checks::OwnershipForCreate(found, places), found, {found.cluster_id}};
  }

  const std::string sync_digest = TRY(RecordedSyncDigest(*previous));
  found.left_recorded_place = !sync_digest.empty() && found.claim.moved_from == sync_digest;
  const checks::Identity& recorded = previous->provenance.identity;
  const std::optional<bool> is_recorded = checks::IsRecordedCluster(recorded, found);
  std::vector<SyncLocation> former;
  if (!is_recorded) former = TRY(FormerPlaces(task, *previous, installation, tip));
  checks::Ownership standing = checks::OwnershipOf(recorded, found, places, former);
  // A Flux that serves one namespace is meant to share its cluster.
  if (standing == checks::Ownership::kNoFlux && !installation.crds.empty() &&
      spec.files.components.options.watch_all_namespaces) {
    for (const Node& controller : TRY(cluster::ListOtherControllers(task, ns))) {
      found.other_namespace = ObjectRef::Of(controller).ns;
    }
    standing = checks::OwnershipOf(recorded, found, places, former);
  }
  return Recognition{standing, found, checks::IdentityIn(found, recorded), sync_digest};
}

Result<Provenance> WithLastAddress(const Record& record, const Node& live_source) {
  Provenance provenance = record.provenance;
  const auto recorded = record.files.find(TRY(PathsOf(record.spec.files)).sync);
  if (!provenance.url.empty() || recorded == record.files.end()) return provenance;

  // The spec has the provider's present URL and branch. Only gotk-sync.yaml shows the old ones, and
  // of a digest they can only be confirmed.
  const manifests::SyncOptions& present = record.spec.files.sync;
  std::vector<std::pair<std::string, std::string>> guesses{
      {present.url, present.branch},
      {live_source["spec"]["url"].AsString(), live_source["spec"]["ref"]["branch"].AsString()}};
  for (const auto& [url, branch] : guesses) {
    for (const std::string& secret_name : {present.secret_name, std::string()}) {
      manifests::SyncOptions sync = present;
      std::tie(sync.url, sync.branch, sync.secret_name) = std::tie(url, branch, secret_name);
      if (FileDigest(manifests::RenderSync(sync).value_or("\n")) != recorded->second.digest)
        continue;
      std::tie(provenance.url, provenance.branch) = std::tie(url, branch);
      return provenance;
    }
  }
  if (const auto sync = manifests::RecoverSync(recorded->second.content.value_or(""))) {
    std::tie(provenance.url, provenance.branch) = std::tie(sync->url, sync->branch);
  }
  return provenance;
}

}  // namespace flux::bootstrap
