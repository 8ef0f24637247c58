#include "internal/delivery/modes.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace flux::delivery {
namespace {

TEST(DeliveryFor, GivesEachModeAndOtherwiseTheDefault) {
  EXPECT_EQ(ModeNames(),
            (std::vector<std::string>{kDefaultMode, "pull_request", "read_only", "seed"}));
  EXPECT_TRUE(DeliveryFor("push")->writes_files());
  EXPECT_FALSE(DeliveryFor("read_only")->writes_files());
  EXPECT_TRUE(DeliveryFor("pull_request")->needs_merge());
  EXPECT_FALSE(DeliveryFor("seed")->manages_files());
  EXPECT_TRUE(DeliveryFor("")->writes_files());
}

}  // namespace
}  // namespace flux::delivery
