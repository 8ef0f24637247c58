#include "internal/cluster/claim.h"

#include <gtest/gtest.h>

#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;

TEST(Claim, IsStoredInLabels) {
  const struct {
    const char* name;
    Claim claim;
    const char* labels;
  } cases[] = {
      {"unclaimed", {}, R"(
terraform-provider-flux/owner: null
terraform-provider-flux/place: null
terraform-provider-flux/moved-from: null
terraform-provider-flux/since: null
terraform-provider-flux/uninstalling-until: null)"},
      {"every field", {"us", "here", "there", 10, 20}, R"(
terraform-provider-flux/owner: us
terraform-provider-flux/place: here
terraform-provider-flux/moved-from: there
terraform-provider-flux/since: '10'
terraform-provider-flux/uninstalling-until: '20')"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node live;
    live.Ensure({"metadata", "labels"}) = FromYaml(each.labels);
    EXPECT_EQ(each.claim.Labels(), FromYaml(each.labels));
    EXPECT_EQ(Claim::Of(live), each.claim);
  }
}

TEST(Claim, IsEmptyForAMissingNamespaceOrAMalformedTime) {
  EXPECT_EQ(Claim::Of(Node()), Claim());
  EXPECT_EQ(Claim::Of(FromYaml("metadata: {labels: {terraform-provider-flux/since: soon}}")),
            Claim());
}

}  // namespace
}  // namespace flux::cluster
