#include "internal/checks/followed_ref.h"

#include <gtest/gtest.h>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ErrorText;
using test::Phrases;
using test::RevisionWith;
using test::Says;
using test::SourceObject;
using test::TextOf;

TEST(CheckSparseCheckout, RefusesADirectoryThatTheRefLacks) {
  const source::Followed followed{"tag \"v1\"", false, RevisionWith({{"prod/a", ""}})};
  const Node lacking = SourceObject("spec: {sparseCheckout: [prod, apps/]}");

  EXPECT_TRUE(Says(ErrorText(CheckSparseCheckout(lacking, followed)),
                   {"cannot fetch", "\"apps\", which tag \"v1\" does not hold"}));
  EXPECT_TRUE(CheckSparseCheckout(SourceObject("spec: {sparseCheckout: [./prod/]}"), followed));
  EXPECT_TRUE(CheckSparseCheckout(lacking, {"an unreadable ref"}));
}

TEST(WarnOfOtherFluxFiles, SaysWhatFluxDoesUntilTheMerge) {
  using enum forecast::RefAgreement;
  const struct {
    forecast::RefAgreement agreement;
    Phrases warning;
  } cases[] = {
      {kSame},
      {kDifferent,
       {"prod/ns is kept on branch \"main\", but Flux follows tag \"v1\"",
        "will apply those until"}},
      {kRedirected, {"switch away from this ref"}},
      {kAbsent, {"will not manage itself until"}},
  };
  for (const auto& each : cases) {
    EXPECT_TRUE(
        Says(TextOf(WarnOfOtherFluxFiles({{"tag \"v1\""}, each.agreement}, "prod/ns", "main")),
             each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
