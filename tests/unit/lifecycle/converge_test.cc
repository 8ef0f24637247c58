#include <gmock/gmock.h>

#include <algorithm>

#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/converge.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/observe.h"
#include "internal/bootstrap/uninstall.h"
#include "internal/document/yaml.h"
#include "internal/git/address.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/fake_remote.h"
#include "tests/support/result_matchers.h"

namespace flux::bootstrap {
namespace {

using test::Fails;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kComponents = "prod/flux-system/gotk-components.yaml";

Node Yaml(std::string_view text) { return Must(document::ParseYaml(text, "test")).at(0); }

class BootstrapTest : public testing::Test {
 protected:
  BootstrapTest() {
    environment.git.push.url = Must(git::ParseAddress("https://git.test/fleet.git"));
    environment.git.push.http = {.username = "robot", .password = Secret("hunter2")};
    environment.git.branch = "main";
    environment.open_remote = [this](const auto&, const auto&) { return remote; };
    spec.files.components = {.version = "v2.8.8", .embedded = true};
    spec.files.sync = {.url = "https://git.test/fleet.git", .path = "prod"};
  }

  Record Create() {
    const Outcome outcome = Must(Converge(task, {spec, nullptr}));
    return {spec, RecordFiles(outcome.files), outcome.provenance};
  }

  std::vector<std::string> Writes() const {
    std::vector<std::string> writes = cluster->requests();
    std::erase_if(writes, [](const std::string& request) {
      return !request.starts_with("apply") && !request.starts_with("delete");
    });
    return writes;
  }

  test::FakeClock clock;
  std::shared_ptr<test::FakeKubeClient> cluster = std::make_shared<test::FakeKubeClient>();
  std::shared_ptr<test::FakeRemote> remote = std::make_shared<test::FakeRemote>();
  Environment environment{.cluster = cluster};
  Warnings warnings;
  Task task{Context({}, clock).WithTimeout(std::chrono::minutes(1)), environment, warnings};
  Spec spec{.wait_for = WaitFor::kNone};
};

TEST_F(BootstrapTest, ConvergingAgainWritesNothing) {
  const Record record = Create();
  const size_t writes = Writes().size();
  EXPECT_GT(writes, 30U);

  Must(Converge(task, {spec, &record}));
  const Record adopted = Create();

  EXPECT_EQ(Writes().size(), writes);
  EXPECT_EQ(remote->commits.size(), 1U);
  EXPECT_THAT(Must(Observe(task, adopted)).drift, IsEmpty());
  EXPECT_THAT(Must(Observe(task, record)).drift, ElementsAre(HasSubstr("another Terraform")));
}

TEST_F(BootstrapTest, RefusedPushLeavesTheClusterAlone) {
  remote->push_error = Error{ErrorCode::kForbidden, "protected branch"};
  EXPECT_TRUE(Fails(Converge(task, {spec, nullptr}), ErrorCode::kForbidden, "Nothing was changed"));
  EXPECT_THAT(Writes(), IsEmpty());
}

TEST_F(BootstrapTest, MissingPermissionLeavesGitAlone) {
  cluster->allows = [](const Node& review) {
    return review["resource"] != Node("*") && review["resource"] != Node("secrets");
  };
  EXPECT_TRUE(Fails(Converge(task, {spec, nullptr}), ErrorCode::kForbidden, "secrets"));
  EXPECT_THAT(remote->commits, IsEmpty());
}

TEST_F(BootstrapTest, DriftNamesWhatChangedButNoSecret) {
  const Record record = Create();
  cluster->Remove(cluster::ControllerRef("flux-system", "helm-controller"));
  environment.git.push.http.password = Secret("rotated");

  EXPECT_THAT(Must(Observe(task, record)).drift,
              ElementsAre("Deployment flux-system/helm-controller is missing",
                          "Secret flux-system/flux-system does not hold the configured credential "
                          "(keys: password)"));
}

TEST_F(BootstrapTest, UnchangedInputsKeepTheRecordedBytes) {
  spec.files.components = {.version = "v1.0.0"};  // there is no source to download it from
  const Record record{spec, RecordFiles({{kComponents, "# as an older provider wrote it\n"}})};
  spec.files.sync.path = "moved";

  const FileMap files = Must(RenderFiles(task.context, {}, spec.files, &record, nullptr));

  EXPECT_EQ(files.at("moved/flux-system/gotk-components.yaml"),
            "# as an older provider wrote it\n");
}

TEST_F(BootstrapTest, KustomizationThatGitOwnsFollowsAChangeOfBranch) {
  constexpr const char* kKustomization = "prod/flux-system/kustomization.yaml";
  const Record record = Create();
  remote->Push("other", {{"README.md", ""}});
  remote->Push("other", {{kKustomization, std::nullopt}});
  const std::string patched =
      std::string(manifests::kDefaultKustomization) + "commonAnnotations: {a: b}\n";
  remote->Push("main", {{kKustomization, patched}});
  Record refreshed = record;
  refreshed.files.erase(Must(Observe(task, record)).disowned_file);
  environment.git.branch = spec.files.sync.branch = "other";

  const CheckedChange change = Must(CheckChange(task, {spec, &refreshed}));

  EXPECT_EQ(change.proposal.changes.at(kKustomization), patched);
  EXPECT_FALSE(change.proposal.files.contains(kKustomization));
}

TEST_F(BootstrapTest, UninstallStopsBeforeTheCrdsWhileAControllersPodLives) {
  const Record record = Create();
  cluster->Put(Yaml(R"({apiVersion: v1, kind: Pod, metadata:
      {name: stuck, namespace: flux-system, labels: {app: kustomize-controller}}})"));

  EXPECT_TRUE(
      Fails(Uninstall(task, record), ErrorCode::kDeadlineExceeded, "Pod flux-system/stuck"));

  EXPECT_THAT(Writes(), testing::Not(testing::Contains(HasSubstr("delete CustomResource"))));
  EXPECT_EQ(remote->commits.size(), 1U);
}

TEST(SyncUrl, HasTheSshUserAndNoHttpLogin) {
  const auto url = [](const char* address, const char* username) {
    return SyncUrl({.url = Must(git::ParseAddress(address)), .ssh = {.username = username}});
  };
  EXPECT_EQ(url("https://me:pw@host/a.git", ""), "https://host/a.git");
  EXPECT_EQ(url("ssh://host/a", ""), "ssh://git@host/a");
  EXPECT_EQ(url("ssh://APKA@host:2222/a", "git"), "ssh://APKA@host:2222/a");
  EXPECT_EQ(url("ssh://git@host/a", "deploy"), "ssh://deploy@host/a");
}

TEST(FollowedRef, AcceptsItsCommitAndLaterOnesOnly) {
  const auto remote = std::make_shared<test::FakeRemote>();
  const std::string earlier = remote->Push("main", {{"a", "1"}});
  const std::string ours = remote->Push("main", {{"a", "2"}});
  const std::string later = remote->Push("main", {{"a", "3"}});
  const FollowedRef followed{.is_our_branch = true, .remote = remote, .snapshot = {ours}};

  EXPECT_FALSE(Must(followed.Accepts(Context(), "main@sha1:" + earlier)));
  EXPECT_TRUE(Must(followed.Accepts(Context(), "main@sha1:" + ours)));
  EXPECT_TRUE(Must(followed.Accepts(Context(), "refs/heads/a@b@sha1:" + later)));
}

TEST(Inventory, ReadsClusterScopedNamesWithColons) {
  const std::vector<ObjectRef> refs = cluster::InventoryOf(Yaml(R"(status: {inventory: {entries: [
      {id: _system__viewer_rbac.authorization.k8s.io_ClusterRole, v: v1},
      {id: apps_web__Service, v: v1}]}})"));
  ASSERT_EQ(refs.size(), 2U);
  EXPECT_EQ(refs[0].ToString(), "ClusterRole system:viewer");
  EXPECT_EQ(refs[0].api_version, "rbac.authorization.k8s.io/v1");
  EXPECT_EQ(refs[1].ToString(), "Service apps/web");
  EXPECT_EQ(refs[1].api_version, "v1");
}

}  // namespace
}  // namespace flux::bootstrap
