#include "internal/cluster/deletion.h"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

#include "tests/support/fake_cluster.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::AppliedAs;
using test::ConfigMapRef;
using test::ErrorText;
using test::FakeCluster;
using test::Must;
using test::Phrases;
using test::Says;
using test::Stub;
using test::TextOf;

TEST(DeleteAndWait, EndsOnceWaitingCannotHelp) {
  const ObjectRef ref = ConfigMapRef("a");
  const struct {
    const char* name;
    std::string fields;
    Phrases error;
    Phrases warning;
  } cases[] = {
      {"a plain object"},
      {"a finalizer",
       "metadata: {finalizers: [a/b]}",
       {"timed out", "ConfigMap ns/a (finalizers: a/b)"}},
      {"an object in use",
       "metadata: {finalizers: [kubernetes.io/pvc-protection]}",
       {},
       {"still terminating", "ConfigMap ns/a: Kubernetes keeps it"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake({Stub(ref, each.fields)});
    const Result<StuckDeletions> stuck =
        DeleteAndWait(fake.connection, std::array{ref, ConfigMapRef("gone")});
    EXPECT_TRUE(Says(ErrorText(stuck), each.error));
    WarnOfStuckDeletions(fake.connection, stuck.value_or(StuckDeletions()));
    EXPECT_TRUE(Says(TextOf(fake.warnings.all()), each.warning));
    EXPECT_EQ(fake.Has(ref), !each.fields.empty());
  }
}

TEST(DeleteAndWait, DeletesAgainOnlyWhatFluxPutsBack) {
  const ObjectRef ref = ConfigMapRef("a");
  for (const bool by_flux : {true, false}) {
    FakeCluster fake({Stub(ref)});
    bool is_back = false;
    fake.client.before_request = [&](std::string_view verb, const ObjectRef&) {
      if (verb == "get" && !std::exchange(is_back, true))
        fake.client.Put(Stub(ref, by_flux ? AppliedAs("ns") : ""));
      return Status();
    };
    Must(DeleteAndWait(fake.connection, std::array{ref}));
    EXPECT_EQ(fake.Has(ref), !by_flux);
  }
}

}  // namespace
}  // namespace flux::cluster
