// Names Flux's objects and reads their fields. Nothing here makes a request.
//
// Terms:
//   built         an object as kustomize builds it from files
//   live          an object as the API server returns it
//   root          the Kustomization that is named after Flux's namespace. If Flux is self-managed,
//                 the root applies Flux's own files
//   sync objects  the root and the root source, which is named after the namespace too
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

// The provider's field manager. The flux CLI uses the same one, so either can take over from the
// other.
inline constexpr const char* kFieldManager = "flux";
// The name of both the controller's Deployment and its field manager.
inline constexpr const char* kKustomizeController = "kustomize-controller";
inline constexpr const char* kSourceController = "source-controller";
// The field manager under which the provider suspends a Kustomization for the length of a change.
inline constexpr const char* kSuspendManager = "flux-move";
inline constexpr std::string_view kPartOfFlux = "app.kubernetes.io/part-of=flux";
inline constexpr std::string_view kCrdApi = "apiextensions.k8s.io/v1";
inline constexpr std::string_view kCrdKind = "CustomResourceDefinition";

// Both sync objects are named after their namespace.
ObjectRef SourceRef(const std::string& namespace_name, std::string kind = "GitRepository");
ObjectRef RootRef(const std::string& namespace_name);
ObjectRef NamespaceRef(const std::string& namespace_name);
ObjectRef ControllerRef(const std::string& namespace_name, std::string name);
ObjectRef SecretRef(const std::string& namespace_name, std::string name);

// Whether `ref` is a root source of any kind.
bool IsRootSource(const ObjectRef& ref, const std::string& namespace_name);
bool IsSyncObject(const ObjectRef& ref, const std::string& namespace_name);

// Returns the object `ref`, or a null Node if `objects` lacks it.
const Node& FindObject(std::span<const Node> objects, const ObjectRef& ref);
const Node& FindObject(const LiveObjects& objects, const ObjectRef& ref);
ObjectRefs RefsOf(std::span<const Node> objects);

const std::string& NameOf(const Node& object);
// The value of the label app.kubernetes.io/`name`.
const std::string& AppLabel(const Node& object, std::string_view name);
// Whether an API group is one of Flux's own. Add-ons have groups under fluxcd.io too.
bool IsFluxGroup(std::string_view group);
bool IsFluxCrd(const ObjectRef& ref);
bool IsPartOfFlux(const Node& object);
// Whether `object` has the labels of the Flux in `namespace_name`. The part-of label alone is not
// enough, since add-ons use it too.
bool IsPartOfInstance(const Node& object, std::string_view namespace_name);
bool IsController(const Node& object);
// Whether a Deployment's name is that of one of Flux's own controllers, or of a shard of one.
bool IsFluxComponent(const Node& deployment);
bool IsKustomization(const Node& object);
bool IsTerminating(const Node& object);
// Whether the managedFields of a live Namespace show that something other than Flux's manifests or
// the provider created it.
bool WasCreatedByOthers(const Node& live_namespace);
// Names an object, as in "HelmRelease apps/web (finalizers: finalizers.fluxcd.io)".
std::string DescribeWithFinalizers(const Node& object);

// Returns the objects that a live Kustomization has applied, and will prune if they leave Git.
std::vector<ObjectRef> InventoryOf(const Node& kustomization);
// Whether a live root Kustomization has applied its own controller.
bool AppliesFlux(const Node& root);

// Returns the Kustomization that a live object's labels name, which is the only one that prunes it.
// The name is empty if the object has no such labels.
ObjectRef AppliedBy(const Node& live);
// Whether deleting a live Kustomization deletes its inventory.
bool PrunesWhenDeleted(const Node& kustomization);
// The source that a Kustomization builds.
ObjectRef SourceOf(const Node& kustomization);
// Returns the source that `reference`, such as a sourceRef, names. The namespace defaults to that
// of `referrer`, the object that contains the reference.
ObjectRef ReferredSource(const Node& reference, const Node& referrer);

// Returns an object with only the apiVersion, kind, namespace and name of `ref`.
Node StubOf(const ObjectRef& ref);
// Whether `built` contains the live object `ref`. A cluster-scoped `ref` matches in any namespace,
// because kustomize gives a namespace to a cluster-scoped kind that it does not know, and the API
// server drops it.
bool ContainsObject(const ObjectRefs& built, const ObjectRef& ref);

}  // namespace flux::cluster
