#include "internal/cluster/installation_reader.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::FakeCluster;
using test::kTerminating;
using test::Must;
using test::Patched;
using test::RootObject;
using test::Stub;

Node KustomizationCrd(const char* fields = "") {
  return Patched(Stub(kube::CrdRef("kustomizations.kustomize.toolkit.fluxcd.io"),
                      "spec: {group: kustomize.toolkit.fluxcd.io, scope: Namespaced, names: {kind: "
                      "Kustomization, plural: kustomizations}, versions: [{name: v1, served: true, "
                      "storage: true}]}"),
                 fields);
}

TEST(ListPendingDeletions, ListsWhatAStartingFluxWouldDelete) {
  const Node crd = KustomizationCrd();
  const Node running =
      Stub(ControllerRef("ns", kKustomizeController), "status: {readyReplicas: 1}");
  const struct {
    const char* name;
    Installation installation;
    const char* kinds;
    ObjectRefs dropped;
  } cases[] = {
      {"a stopped Flux", {.crds = {crd}}, "Kustomization "},
      {"a running Flux", {.crds = {crd}, .controllers = {running}}, ""},
      {"a dropped CRD", {.crds = {crd}}, "", {ObjectRef::Of(crd)}},
      {"a terminating CRD",
       {.crds = {KustomizationCrd(kTerminating)}, .controllers = {running}},
       "CustomResourceDefinition Kustomization "},
      {"a terminating Namespace",
       {.namespace_object = Stub(NamespaceRef("ns"), kTerminating)},
       "Namespace "},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake({crd, RootObject(kTerminating), RootObject("metadata: {name: staying}")});
    std::string kinds;
    for (const Node& object :
         Must(ListPendingDeletions(fake.connection, each.installation, each.dropped)))
      kinds += object["kind"].AsString() + " ";
    EXPECT_EQ(kinds, each.kinds);
  }
}

TEST(WithoutStrayNamespaces, ChangesOnlyKindsKnownToBeClusterScoped) {
  FakeCluster fake;
  const std::vector<Node> objects = WithoutStrayNamespaces(
      fake.connection, {KustomizationCrd("spec: {scope: Cluster}"), RootObject(),
                        Stub(ConfigMapRef("a")), Stub({"a.test/v1", "Widget", "ns", "w"})});
  EXPECT_EQ(ObjectRef::Of(objects.at(1)).ns, "");
  EXPECT_EQ(ObjectRef::Of(objects.at(2)).ns, "ns");
  EXPECT_EQ(ObjectRef::Of(objects.at(3)).ns, "ns");
}

}  // namespace
}  // namespace flux::cluster
