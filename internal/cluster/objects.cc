#include "internal/cluster/objects.h"

#include <algorithm>
#include <array>

#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/manifests/options.h"

namespace flux::cluster {

ObjectRef SourceRef(const std::string& namespace_name, std::string kind) {
  return {"source.toolkit.fluxcd.io/v1", std::move(kind), namespace_name, namespace_name};
}

ObjectRef RootRef(const std::string& namespace_name) {
  return {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", namespace_name, namespace_name};
}

ObjectRef NamespaceRef(const std::string& namespace_name) {
  return {"v1", "Namespace", "", namespace_name};
}

ObjectRef ControllerRef(const std::string& namespace_name, std::string name) {
  return {"apps/v1", "Deployment", namespace_name, std::move(name)};
}

ObjectRef SecretRef(const std::string& namespace_name, std::string name) {
  return {"v1", "Secret", namespace_name, std::move(name)};
}

bool IsRootSource(const ObjectRef& ref, const std::string& namespace_name) {
  return std::ranges::count(manifests::kRootSourceKinds, ref.kind) > 0 &&
         ref == SourceRef(namespace_name, ref.kind);
}

bool IsSyncObject(const ObjectRef& ref, const std::string& namespace_name) {
  return ref == RootRef(namespace_name) || IsRootSource(ref, namespace_name);
}

const Node& FindObject(std::span<const Node> objects, const ObjectRef& ref) {
  static const Node kAbsent;
  const auto found = std::ranges::find(objects, ref, ObjectRef::Of);
  return found == objects.end() ? kAbsent : *found;
}

const Node& FindObject(const LiveObjects& objects, const ObjectRef& ref) {
  static const Node kAbsent;
  const auto found = objects.find(ref);
  return found == objects.end() ? kAbsent : found->second;
}

ObjectRefs RefsOf(std::span<const Node> objects) {
  ObjectRefs refs;
  for (const Node& object : objects) refs.insert(ObjectRef::Of(object));
  return refs;
}

const std::string& NameOf(const Node& object) { return object["metadata"]["name"].AsString(); }

const std::string& AppLabel(const Node& object, std::string_view name) {
  return object["metadata"]["labels"][fmt::format("app.kubernetes.io/{}", name)].AsString();
}

bool IsFluxGroup(std::string_view group) {
  return group.ends_with(".toolkit.fluxcd.io") || group == "source.extensions.fluxcd.io";
}

bool IsFluxCrd(const ObjectRef& ref) {
  return ref.kind == kCrdKind &&
         IsFluxGroup(std::string_view(ref.name).substr(ref.name.find('.') + 1));
}

bool IsPartOfFlux(const Node& object) { return AppLabel(object, "part-of") == "flux"; }

bool IsPartOfInstance(const Node& object, std::string_view namespace_name) {
  return IsPartOfFlux(object) && AppLabel(object, "instance") == namespace_name;
}

bool IsController(const Node& object) {
  return kube::IsKind(object, "apps", "Deployment") && IsPartOfFlux(object);
}

bool IsFluxComponent(const Node& deployment) {
  constexpr std::array kNames{
      "helm-controller",      "image-automation-controller", "image-reflector-controller",
      "kustomize-controller", "notification-controller",     "source-controller",
      "source-watcher"};
  return std::ranges::any_of(kNames,
                             [&](const char* name) { return NameOf(deployment).contains(name); });
}

bool IsKustomization(const Node& object) {
  return kube::IsKind(object, "kustomize.toolkit.fluxcd.io", "Kustomization");
}

bool IsTerminating(const Node& object) {
  return !object["metadata"]["deletionTimestamp"].is_null();
}

// A client that creates a Namespace without server-side apply owns its kubernetes.io/metadata.name
// label. The provider creates it that way too when it writes a claim, and the API server then names
// the field manager after the provider's user agent.
bool WasCreatedByOthers(const Node& live_namespace) {
  return std::ranges::any_of(
      live_namespace["metadata"]["managedFields"].items(), [](const Node& entry) {
        return entry["operation"].AsString() == "Update" &&
               entry["manager"].AsString() != "terraform-provider-flux" &&
               entry["fieldsV1"]["f:metadata"]["f:labels"].Find("f:kubernetes.io/metadata.name") !=
                   nullptr;
      });
}

std::string DescribeWithFinalizers(const Node& object) {
  std::vector<std::string> finalizers;
  for (const Node& name : object["metadata"]["finalizers"].items()) {
    finalizers.push_back(name.AsString());
  }
  const std::string name = ObjectRef::Of(object).ToString();
  return finalizers.empty() ? name
                            : fmt::format("{} (finalizers: {})", name, Join(finalizers, ", "));
}

std::vector<ObjectRef> InventoryOf(const Node& kustomization) {
  std::vector<ObjectRef> refs;
  for (const Node& entry : kustomization["status"]["inventory"]["entries"].items()) {
    // An id is namespace_name_group_kind, with "__" for each colon in the name.
    const std::vector<std::string_view> parts = Split(entry["id"].AsString(), '_');
    if (parts.size() < 4) continue;
    const std::string name = Join(std::span(parts).subspan(1, parts.size() - 3), "_");
    refs.push_back({.api_version = JoinPath(parts[parts.size() - 2], entry["v"].AsString()),
                    .kind = std::string(parts.back()),
                    .ns = std::string(parts.front()),
                    .name = ReplaceAll(name, "__", ":")});
  }
  return refs;
}

bool AppliesFlux(const Node& root) {
  return std::ranges::count(InventoryOf(root), ControllerRef(NameOf(root), kKustomizeController)) >
         0;
}

ObjectRef AppliedBy(const Node& live) {
  const Node& labels = live["metadata"]["labels"];
  ObjectRef kustomization = RootRef(labels["kustomize.toolkit.fluxcd.io/namespace"].AsString());
  kustomization.name = labels["kustomize.toolkit.fluxcd.io/name"].AsString();
  return kustomization;
}

bool PrunesWhenDeleted(const Node& kustomization) {
  const Node& spec = kustomization["spec"];
  const std::string& policy = spec["deletionPolicy"].AsString();
  return policy.empty() || policy == "MirrorPrune" ? spec["prune"].AsBool() : policy != "Orphan";
}

ObjectRef SourceOf(const Node& kustomization) {
  return ReferredSource(kustomization["spec"]["sourceRef"], kustomization);
}

ObjectRef ReferredSource(const Node& reference, const Node& referrer) {
  const std::string& kind = reference["kind"].AsString();
  const std::string& ns = reference["namespace"].AsString();
  ObjectRef source = SourceRef(ns.empty() ? ObjectRef::Of(referrer).ns : ns);
  source.name = reference["name"].AsString();
  if (kind.empty() || kind == source.kind) return source;
  // The other kinds reached v1 later, so the cluster chooses the version.
  source.api_version =
      kind == "ArtifactGenerator" ? "source.extensions.fluxcd.io" : "source.toolkit.fluxcd.io";
  source.kind = kind;
  return source;
}

Node StubOf(const ObjectRef& ref) {
  Node metadata = Node::Map({{"name", ref.name}});
  if (!ref.ns.empty()) metadata.Ensure("namespace") = ref.ns;
  return Node::Map(
      {{"apiVersion", ref.api_version}, {"kind", ref.kind}, {"metadata", std::move(metadata)}});
}

bool ContainsObject(const ObjectRefs& built, const ObjectRef& ref) {
  if (built.contains(ref)) return true;
  if (!ref.ns.empty()) return false;
  for (auto it = built.lower_bound(ref);
       it != built.end() && it->kind == ref.kind && it->group() == ref.group(); ++it) {
    if (it->name == ref.name) return true;
  }
  return false;
}

}  // namespace flux::cluster
