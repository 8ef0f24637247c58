#include "internal/cluster/contents.h"

#include <gtest/gtest.h>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::Fails;
using test::FakeCluster;
using test::kTerminating;
using test::Must;
using test::Stub;

TEST(ListDeletedWith, ListsOnlyWhatWouldBeLost) {
  const ObjectRef crd = kube::CrdRef("widgets.a.test");
  const ObjectRef widget{"a.test/v1", "Widget", "other", "w"};
  FakeCluster fake({Stub(ConfigMapRef("data")), Stub(ConfigMapRef("default")),
                    Stub(ConfigMapRef("kube-root-ca.crt")),
                    Stub(ConfigMapRef("going"), kTerminating),
                    Stub(ConfigMapRef("child"), "metadata: {ownerReferences: [{name: a}]}"),
                    Stub({"v1", "ServiceAccount", "ns", "default"}),
                    Stub(SecretRef("ns", "token"),
                         "metadata: {annotations: {kubernetes.io/service-account.uid: a}}"),
                    Stub(SecretRef("other", "elsewhere")),
                    Stub(crd,
                         "spec: {group: a.test, scope: Namespaced, names: {kind: Widget, plural: "
                         "widgets}, versions: [{name: v1, served: true, storage: true}]}"),
                    Stub(widget)});
  const auto deleted_with = [&](const ObjectRef& ref) {
    return RefsOf(Must(ListDeletedWith(fake.connection, ref)));
  };

  EXPECT_TRUE(deleted_with(NamespaceRef("ns")) ==
              (ObjectRefs{ConfigMapRef("data"), ConfigMapRef("default")}));
  EXPECT_TRUE(deleted_with(crd) == ObjectRefs{widget});
  EXPECT_TRUE(deleted_with(kube::CrdRef("gone.a.test")).empty());
  EXPECT_TRUE(deleted_with(ConfigMapRef("ns")).empty());

  fake.FailEvery("list", ErrorCode::kForbidden);
  EXPECT_TRUE(
      Fails(ListDeletedWith(fake.connection, NamespaceRef("ns")), ErrorCode::kForbidden, "list"));
}

}  // namespace
}  // namespace flux::cluster
