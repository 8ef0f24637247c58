#include "internal/cluster/access.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::Fails;
using test::FakeCluster;
using test::kFluxPart;
using test::Must;
using test::RootObject;
using test::Stub;

TEST(ReadLive, FindsEveryObjectWithFewRequests) {
  const struct {
    std::vector<std::string> names;
    const char* selector;
    const char* found;
    size_t requests;
  } cases[] = {
      {{"a", "gone"}, "", "a ", 2},
      {{"a", "b", "c", "gone", "lost"}, "", "a b c ", 1},
      {{"a", "b"}, "app.kubernetes.io/part-of=flux", "a b ", 1},
      {{"a", "b", "c"}, "app.kubernetes.io/part-of=flux", "a b c ", 2},
  };
  for (const auto& each : cases) {
    FakeCluster fake({Stub(ConfigMapRef("a"), kFluxPart), Stub(ConfigMapRef("b"), kFluxPart),
                      Stub(ConfigMapRef("c")), Stub(ConfigMapRef("unwanted"), kFluxPart)});
    std::vector<ObjectRef> refs;
    for (const std::string& name : each.names) refs.push_back(ConfigMapRef(name));
    std::string found;
    for (const auto& [ref, object] :
         Must(ReadLive(fake.connection, refs, Detail::kWhole, each.selector)))
      found += ref.name + " ";
    EXPECT_EQ(found, each.found);
    EXPECT_EQ(fake.client.requests().size(), each.requests) << found;
  }
}

TEST(ReadLive, GetsByNameWhatACrowdedListMissed) {
  FakeCluster fake;
  for (int i = 0; i < 1000; ++i) fake.client.Put(Stub(ConfigMapRef(fmt::format("b{}", i))));
  std::vector<ObjectRef> refs{ConfigMapRef("gone")};
  for (const char* name : {"a1", "a2", "a3", "z1", "z2"})
    fake.client.Put(Stub(refs.emplace_back(ConfigMapRef(name))));

  EXPECT_EQ(Must(ReadLive(fake.connection, refs, Detail::kWhole)).size(), 5);
  EXPECT_EQ(fake.client.requests().size(), 1 + 3);
}

TEST(ReadLive, NeverListsTheValuesOfOtherSecrets) {
  FakeCluster fake;
  std::vector<ObjectRef> refs;
  for (int i = 0; i < 10; ++i)
    fake.client.Put(Stub(refs.emplace_back(SecretRef("ns", fmt::format("s{}", i)))));
  fake.FailEvery("list", ErrorCode::kFailed);

  EXPECT_EQ(Must(ReadLive(fake.connection, refs, Detail::kWhole)).size(), 10);
}

TEST(ListOtherControllers, FindsAFluxThatIsRelabelledOrRenamed) {
  const auto deploy = [](const std::string& ns, const char* name, const char* label,
                         const char* value) {
    Node deployment = StubOf(ControllerRef(ns, name));
    deployment.Ensure({"metadata", "labels"}) =
        Node::Map({{"kustomize.toolkit.fluxcd.io/name", ns},
                   {"kustomize.toolkit.fluxcd.io/namespace", ns},
                   {label, value}});
    return deployment;
  };
  FakeCluster fake(
      {deploy("own", "kustomize-controller", "app.kubernetes.io/part-of", "flux"),
       deploy("a", "x-source-controller", "app.kubernetes.io/part-of", "flux"),
       deploy("b", "kustomize-controller", "app.kubernetes.io/part-of", "platform"),
       deploy("c", "x-kustomize-controller", "app.kubernetes.io/component", "kustomize-controller"),
       deploy("d", "add-on", "app.kubernetes.io/part-of", "flux")});

  std::string found;
  for (const Node& controller : Must(ListOtherControllers(fake.connection, "own")))
    found += ObjectRef::Of(controller).ns;
  EXPECT_EQ(found, "abc");
}

TEST(ListKustomizations, TellsAnUnservedKindFromARefusal) {
  FakeCluster fake;
  EXPECT_TRUE(Must(ListKustomizations(fake.connection)).empty());
  fake.client.Put(RootObject());
  EXPECT_TRUE(Must(ListKustomizations(fake.connection)).contains(RootRef("ns")));
  fake.FailEvery("list", ErrorCode::kForbidden);
  EXPECT_TRUE(Fails(ListKustomizations(fake.connection), ErrorCode::kForbidden, "list"));
}

}  // namespace
}  // namespace flux::cluster
