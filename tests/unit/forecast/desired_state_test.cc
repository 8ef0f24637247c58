#include "internal/forecast/desired_state.h"

#include <gtest/gtest.h>

#include <optional>

#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::BuildWith;
using test::ConfigMapRef;

TEST(DeferToFollowedRef, DesiresWhatTheFollowedRefBuilds) {
  using enum RefAgreement;
  constexpr const char* kTag = "spec: {ref: {tag: v1}}";
  constexpr const char* kSlower = "spec: {interval: 1h}";
  DesiredState ours{.followed = {.revision = source::Revision()}, .build = BuildWith("", kTag)};
  ours.build.warnings = {"ours"};
  const struct {
    const char* name;
    std::optional<FluxBuild> theirs;
    RefAgreement agreement;
    bool defers;
    bool is_applied_by_flux;
  } cases[] = {
      {"the same files", BuildWith("", kTag), kSame, false, true},
      {"other files", BuildWith(kSlower, kTag), kDifferent, true, true},
      {"files that name another source", BuildWith("spec: {sourceRef: {name: other}}", kTag),
       kDifferent, true, false},
      {"files that follow another ref", BuildWith(kSlower), kRedirected, true, false},
      {"no files", std::nullopt, kAbsent, false, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const DesiredState desired = DeferToFollowedRef(ours, each.theirs);
    EXPECT_EQ(desired.agreement, each.agreement);
    EXPECT_TRUE(desired.build.root() == (each.defers ? *each.theirs : ours.build).root());
    EXPECT_TRUE(desired.build.source() == ours.build.source());
    EXPECT_TRUE(desired.of_our_branch().objects == ours.build.objects);
    EXPECT_EQ(desired.build.warnings, ours.build.warnings);
    EXPECT_EQ(desired.is_applied_by_flux(), each.is_applied_by_flux);
    EXPECT_EQ(desired.KeepsUntilMerged(cluster::RootRef("ns")), each.defers);
    EXPECT_FALSE(desired.KeepsUntilMerged(ConfigMapRef("other")));
  }
  EXPECT_FALSE(DesiredState{.build = ours.build}.is_applied_by_flux());
}

}  // namespace
}  // namespace flux::forecast
