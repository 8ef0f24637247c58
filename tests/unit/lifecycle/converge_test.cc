#include <gmock/gmock.h>

#include <algorithm>

#include "internal/document/yaml.h"
#include "internal/git/address.h"
#include "internal/lifecycle/converge.h"
#include "internal/lifecycle/refresh.h"
#include "internal/lifecycle/uninstall.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/fake_remote.h"
#include "tests/support/result_matchers.h"

namespace flux::lifecycle {
namespace {

using test::Fails;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kComponents = "prod/flux-system/gotk-components.yaml";

Node Yaml(std::string_view text) { return Must(document::ParseYaml(text, "test")).at(0); }

class ConvergeTest : public testing::Test {
 protected:
  ConvergeTest() {
    environment.git.push.url = Must(git::ParseAddress("https://git.test/fleet.git"));
    environment.git.push.http = {.username = "robot", .password = Secret("hunter2")};
    environment.git.branch = "main";
    environment.open_remote = [this](const auto&, const auto&) { return remote; };
    spec.files.components = {.version = "v2.8.8", .embedded = true};
    spec.files.sync = {.url = "https://git.test/fleet.git", .path = "prod"};
  }

  PriorState Create() {
    const Outcome outcome = Must(Converge(operation, {spec, nullptr}));
    return {spec, manifests::RecordFiles(outcome.files), outcome.record};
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
  WarningLog warnings;
  Operation operation{Context({}, clock).WithTimeout(std::chrono::minutes(1)), environment,
                      warnings};
  Spec spec{.wait_for = WaitFor::kNone};
};

TEST_F(ConvergeTest, ConvergingAgainWritesNothing) {
  const PriorState prior = Create();
  const size_t writes = Writes().size();
  EXPECT_GT(writes, 30U);

  Must(Converge(operation, {spec, &prior}));
  const PriorState adopted = Create();

  EXPECT_EQ(Writes().size(), writes);
  EXPECT_EQ(remote->commits.size(), 1U);
  EXPECT_THAT(Must(Refresh(operation, adopted)).drift, IsEmpty());
  EXPECT_THAT(Must(Refresh(operation, prior)).drift, ElementsAre(HasSubstr("another Terraform")));
}

TEST_F(ConvergeTest, RefusedPushLeavesTheClusterAlone) {
  remote->push_error = Error{ErrorCode::kForbidden, "protected branch"};
  EXPECT_TRUE(
      Fails(Converge(operation, {spec, nullptr}), ErrorCode::kForbidden, "Nothing was changed"));
  EXPECT_THAT(Writes(), IsEmpty());
}

TEST_F(ConvergeTest, MissingPermissionLeavesGitAlone) {
  cluster->allows = [](const Node& review) {
    return review["resource"] != Node("*") && review["resource"] != Node("secrets");
  };
  EXPECT_TRUE(Fails(Converge(operation, {spec, nullptr}), ErrorCode::kForbidden, "secrets"));
  EXPECT_THAT(remote->commits, IsEmpty());
}

TEST_F(ConvergeTest, DriftNamesWhatChangedButNoSecret) {
  const PriorState prior = Create();
  cluster->Remove(cluster::ControllerRef("flux-system", "helm-controller"));
  environment.git.push.http.password = Secret("rotated");

  EXPECT_THAT(Must(Refresh(operation, prior)).drift,
              ElementsAre("Deployment flux-system/helm-controller is missing",
                          "Secret flux-system/flux-system does not hold the configured credential "
                          "(keys: password)"));
}

TEST_F(ConvergeTest, UnchangedInputsKeepTheRecordedBytes) {
  spec.files.components = {.version = "v1.0.0"};  // there is no source to download it from
  const PriorState prior{
      spec, manifests::RecordFiles({{kComponents, "# as an older provider wrote it\n"}})};
  spec.files.sync.path = "moved";

  const manifests::FileRecord recorded = prior.file_record();
  const FileMap files =
      Must(manifests::RenderFiles(operation.context, {}, spec.files, &recorded, nullptr));

  EXPECT_EQ(files.at("moved/flux-system/gotk-components.yaml"),
            "# as an older provider wrote it\n");
}

TEST_F(ConvergeTest, KustomizationThatGitOwnsFollowsAChangeOfBranch) {
  constexpr const char* kKustomization = "prod/flux-system/kustomization.yaml";
  const PriorState prior = Create();
  remote->Push("other", {{"README.md", ""}});
  remote->Push("other", {{kKustomization, std::nullopt}});
  const std::string patched =
      std::string(manifests::kDefaultKustomization) + "commonAnnotations: {a: b}\n";
  remote->Push("main", {{kKustomization, patched}});
  PriorState refreshed = prior;
  refreshed.files.erase(Must(Refresh(operation, prior)).disowned_file);
  environment.git.branch = spec.files.sync.branch = "other";

  const CheckedChange change = Must(PrepareChange(operation, {spec, &refreshed}));

  EXPECT_EQ(change.change->commit.changes.at(kKustomization), patched);
  EXPECT_FALSE(change.change->commit.files.contains(kKustomization));
}

TEST_F(ConvergeTest, UninstallStopsBeforeTheCrdsWhileAControllersPodLives) {
  const PriorState prior = Create();
  cluster->Put(Yaml(R"({apiVersion: v1, kind: Pod, metadata:
      {name: stuck, namespace: flux-system, labels: {app: kustomize-controller}}})"));

  EXPECT_TRUE(
      Fails(Uninstall(operation, prior), ErrorCode::kDeadlineExceeded, "Pod flux-system/stuck"));

  EXPECT_THAT(Writes(), testing::Not(testing::Contains(HasSubstr("delete CustomResource"))));
  EXPECT_EQ(remote->commits.size(), 1U);
}

}  // namespace
}  // namespace flux::lifecycle
