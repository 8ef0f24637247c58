#include "internal/cluster/pending_writes.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::kFluxPart;
using test::kSubstitutes;
using test::Marked;
using test::Patched;
using test::RootObject;
using test::SourceObject;
using test::Stub;

TEST(MayApplyDirectly, LeavesToFluxWhatOnlyFluxMayWrite) {
  const Node plain = Stub(ConfigMapRef("a"));
  const Node with_variable = Patched(plain, "data: {a: '${a}'}");
  const std::string ignored = Marked("ssa: Ignore");
  const struct {
    const char* name;
    Node built;
    bool may_create;
    bool may_update;
    const char* root = "";
    std::string live;
  } cases[] = {
      {"a plain object", plain, true, true, kSubstitutes},
      {"an encrypted part of Flux", Patched(Stub(ConfigMapRef("a"), kFluxPart), "sops: {mac: a}"),
       false, false},
      {"a variable that is plain text", with_variable, true, true},
      {"a variable", with_variable, false, false, kSubstitutes},
      {"a variable in a part of Flux", Patched(with_variable, kFluxPart), true, false,
       kSubstitutes},
      {"ignored in Git", Patched(plain, ignored), false, false},
      {"the root, ignored in Git", RootObject(ignored), true, false},
      {"the source, ignored in Git", SourceObject(ignored), true, false},
      {"ignored in the cluster", plain, true, false, "", ignored},
      {"created once", Patched(plain, Marked("ssa: IfNotPresent")), true, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(MayApplyDirectly(each.built, Node(), RootObject(each.root)), each.may_create);
    EXPECT_EQ(MayApplyDirectly(each.built, Patched(plain, each.live), RootObject(each.root)),
              each.may_update);
  }
}

}  // namespace
}  // namespace flux::cluster
