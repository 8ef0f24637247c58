// Reading Flux's objects, built or live.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/kube/object.h"

namespace flux::cluster {

using document::Node;
using kube::ObjectRef;
using ObjectRefs = std::set<ObjectRef>;
using LiveObjects = std::map<ObjectRef, Node>;

// The field manager of the flux program too, so either can take over from the other.
inline constexpr const char* kFieldManager = "flux";
// The name of both its Deployment and its field manager.
inline constexpr const char* kKustomizeController = "kustomize-controller";
inline constexpr const char* kSourceController = "source-controller";
// The field manager under which the provider suspends a Kustomization for the length of a change.
inline constexpr const char* kSuspendManager = "flux-move";
inline constexpr std::string_view kPartOfFlux = "app.kubernetes.io/part-of=flux";
inline constexpr std::string_view kCrdApi = "apiextensions.k8s.io/v1";
inline constexpr std::string_view kCrdKind = "CustomResourceDefinition";

// Both sync objects are named after their namespace.
ObjectRef SourceRef(const std::string& namespace_name);
ObjectRef RootRef(const std::string& namespace_name);
ObjectRef NamespaceRef(const std::string& namespace_name);
ObjectRef ControllerRef(const std::string& namespace_name, std::string name);
ObjectRef SecretRef(const std::string& namespace_name, std::string name);

// Null if it is not there.
const Node& FindObject(std::span<const Node> objects, const ObjectRef& ref);
const Node& FindObject(const LiveObjects& objects, const ObjectRef& ref);
ObjectRefs RefsOf(std::span<const Node> objects);

const std::string& NameOf(const Node& object);
// The value of the label app.kubernetes.io/`name`.
const std::string& AppLabel(const Node& object, std::string_view name);
// Add-ons have groups under fluxcd.io too.
bool IsFluxGroup(std::string_view group);
bool IsFluxCrd(const ObjectRef& ref);
bool IsPartOfFlux(const Node& object);
// Of the Flux in that namespace. Add-ons borrow the part-of label alone.
bool IsPartOfInstance(const Node& object, std::string_view namespace_name);
bool IsController(const Node& object);
// Whether a Deployment's name is that of one of Flux's own controllers, or of a shard of one.
bool IsFluxComponent(const Node& deployment);
bool IsKustomization(const Node& object);
bool IsTerminating(const Node& object);
// Whether a live namespace still shows that it was not Flux's manifests that made it.
bool WasCreatedByOthers(const Node& live_namespace);
// "HelmRelease apps/web (finalizers: finalizers.fluxcd.io)".
std::string DescribeWithFinalizers(const Node& object);

// What a live Kustomization has applied, and will prune if it leaves Git.
std::vector<ObjectRef> InventoryOf(const Node& kustomization);
// The Kustomization whose labels a live object has. No other one prunes it.
ObjectRef AppliedBy(const Node& live);
// Whether deleting a live Kustomization deletes its inventory.
bool PrunesWhenDeleted(const Node& kustomization);
// The source that a Kustomization builds.
ObjectRef SourceOf(const Node& kustomization);
// What a `sourceRef` or the like, found in `holder`, names.
ObjectRef ReferredSource(const Node& reference, const Node& holder);

// An object that has only the name that `ref` gives it.
Node StubOf(const ObjectRef& ref);
// kustomize gives a namespace to a cluster-scoped kind that it does not know, and the cluster drops
// it. So this also finds a live, cluster-scoped `ref` among built objects.
bool ContainsObject(const ObjectRefs& built, const ObjectRef& ref);

}  // namespace flux::cluster
