#include "provider/provider.h"

#include <gmock/gmock.h>

#include "internal/source/git_settings.h"
#include "internal/tf/lifecycle.h"
#include "provider/config/git_settings.h"
#include "tests/support/result_matchers.h"

namespace flux::provider {
namespace {

using test::Must;
using tf::Value;

// With an unknown configuration, so that a plan contacts nothing.
class BootstrapGitTest : public testing::Test {
 protected:
  BootstrapGitTest() { Must(provider->Configure(operation, Value::Unknown())); }

  Value Open(std::string_view json) const { return Must(tf::UpgradeState(resource, json)); }
  tf::Change Plan(const Value& config, const Value& prior) {
    return Must(tf::PlanChange(resource, operation, config, prior));
  }

  std::unique_ptr<tf::Provider> provider = NewProvider();
  const tf::Resource& resource = *provider->catalog().resources.at("flux_bootstrap_git");
  tf::Operation operation;
};

TEST_F(BootstrapGitTest, OldStateGainsDefaultsAndForwardSlashes) {
  const Value state = Open(R"({"id":"flux-system","repository_files":{"a\\b.yaml":"text"}})");
  EXPECT_EQ(state["repository_files"], Value::StringMap({{"a/b.yaml", "text"}}));
  EXPECT_EQ(state["delete_git_manifests"], Value(true));
  EXPECT_EQ(state["drift"], Value::List());
  EXPECT_TRUE(state["wait_for"].is_null());
}

TEST_F(BootstrapGitTest, UnsetVersionRisesToTheEmbeddedOneAndNeverFalls) {
  EXPECT_EQ(Plan(Value::Map(), Open(R"({"version":"v2.2.3"})")).planned["version"],
            Value("v2.8.8"));
  EXPECT_EQ(Plan(Value::Map(), Open(R"({"version":"v2.10.0"})")).planned["version"],
            Value("v2.10.0"));
}

TEST_F(BootstrapGitTest, OnlyTheNamespaceForcesReplacement) {
  const Value prior = Open("{}");
  EXPECT_THAT(Plan(Value::Map({{"secret_name", "a"}, {"path", "b"}}), prior).requires_replace,
              testing::IsEmpty());
  EXPECT_EQ(Plan(Value::Map({{"namespace", "a"}}), prior).requires_replace.size(), 1U);
}

TEST(GitSettings, ClusterGetsTheServersAuthorityButNotThePushPassword) {
  const source::GitSettings settings = Must(ToGitSettings(
      Value::Map({{"url", "https://git.test/a.git"},
                  {"http", Value::Map({{"password", "push"}, {"certificate_authority", "PEM"}})},
                  {"pull", Value::Map()}})));
  EXPECT_TRUE(settings.cluster_access().http.password.empty());
  EXPECT_EQ(settings.cluster_access().http.certificate_authority, "PEM");
}

TEST(GitSettings, UnknownKeyLeavesTheFilesKnownButUnknownUserDoesNot) {
  const Value git = Value::Map({{"url", "ssh://git.test/a.git"}});
  EXPECT_TRUE(FileInputsAreKnown(git.With("ssh", Value::Map({{"private_key", Value::Unknown()}}))));
  EXPECT_FALSE(FileInputsAreKnown(git.With("ssh", Value::Map({{"username", Value::Unknown()}}))));
}

}  // namespace
}  // namespace flux::provider
