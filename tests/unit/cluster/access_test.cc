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
      {{"a", "b", "c", "gone"}, "", "a b c ", 1},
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
