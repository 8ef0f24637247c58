#include "internal/bootstrap/objects.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {

ObjectRef SourceRef(const std::string& namespace_name) {
  return {"source.toolkit.fluxcd.io/v1", "GitRepository", namespace_name, namespace_name};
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

const Node& FindObject(std::span<const Node> objects, const ObjectRef& ref) {
  static const Node kAbsent;
  const auto found = std::ranges::find(objects, ref, ObjectRef::Of);
  return found == objects.end() ? kAbsent : *found;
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

bool IsPartOfFlux(const Node& object) { return AppLabel(object, "part-of") == "flux"; }

bool IsPartOfInstance(const Node& object, std::string_view namespace_name) {
  return IsPartOfFlux(object) && AppLabel(object, "instance") == namespace_name;
}

bool IsController(const Node& object) {
  return kube::IsKind(object, "apps", "Deployment") && IsPartOfFlux(object);
}

bool IsKustomization(const Node& object) {
  return kube::IsKind(object, "kustomize.toolkit.fluxcd.io", "Kustomization");
}

bool IsTerminating(const Node& object) {
  return !object["metadata"]["deletionTimestamp"].is_null();
}

// Whoever creates a namespace other than by server-side apply comes to own its name label.
bool WasCreatedByOthers(const Node& live_namespace) {
  return std::ranges::any_of(
      live_namespace["metadata"]["managedFields"].items(), [](const Node& entry) {
        return entry["operation"].AsString() == "Update" &&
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

ObjectDigests DigestObjects(std::span<const Node> objects) {
  ObjectDigests digests;
  for (const Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    std::string digest = HexEncode(Sha256(document::ToJson(object))).substr(0, 12);
    if (ref.kind == "Deployment") digest += " " + Join(manifests::Images({&object, 1}), " ");
    digests[JoinPath(JoinPath(ref.kind, ref.ns), ref.name)] = std::move(digest);
  }
  return digests;
}

}  // namespace flux::bootstrap
