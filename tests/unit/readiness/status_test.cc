#include "internal/readiness/status.h"

#include "internal/readiness/failures.h"
#include "internal/readiness/poller.h"
#include "tests/unit/readiness/cluster_fixture.h"

namespace flux::readiness {
namespace {

struct Case {
  std::string patch;
  State state;
  std::string_view words = {};
  bool ends_wait = false;
};

void Check(const Node& base, const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    const ObjectStatus status = StatusOf(With(base, c.patch));
    EXPECT_EQ(status.state, c.state) << c.patch;
    EXPECT_THAT(status.message, HasSubstr(c.words)) << c.patch;
    EXPECT_EQ(status.patience.has_value(), c.ends_wait) << c.patch;
  }
}

using enum State;

TEST(StatusOf, ADeploymentIsReadyOnceItsRolloutIsComplete) {
  const std::string late = "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]";
  Check(Deployment("web"),
        {{"spec: {}", kReady},
         {"status: null", kPending, "generation 1"},
         {"metadata: {generation: 2}", kPending, "generation 2"},
         {"spec: {replicas: 3}", kPending, "1 of 3 pods are updated"},
         {"status: {availableReplicas: 0}", kPending, "0 of 1 pods are available"},
         {"status: {replicas: 2}", kPending, "1 old pod has yet to stop"},
         {"{spec: {replicas: 0}, status: null}", kReady},
         {"{spec: {paused: true}, status: {updatedReplicas: 0}}", kSuspended},
         {"status: {replicas: 2, " + late + "}", kFailing, "ProgressDeadlineExceeded"},
         {"{metadata: {generation: 2}, status: {replicas: 2, " + late + "}}", kPending},
         {"metadata: {deletionTimestamp: now, finalizers: [a/b]}", kPending,
          "held by finalizer a/b"}});
}

TEST(StatusOf, AStatefulSetFollowsItsUpdateStrategy) {
  Check(With(Object("apps/v1", "StatefulSet", "db"),
             "{spec: {replicas: 3}, status: {observedGeneration: 1, replicas: 3, readyReplicas: 3, "
             "updatedReplicas: 1}}"),
        {{"spec: {}", kPending, "1 of 3 pods are updated"},
         {"status: {updatedReplicas: 3}", kReady},
         {"status: {updatedReplicas: 3, readyReplicas: 2}", kPending, "2 of 3 pods are ready"},
         {"spec: {updateStrategy: {rollingUpdate: {partition: 2}}}", kReady},
         {"spec: {updateStrategy: {type: OnDelete}}", kReady}});
}

TEST(StatusOf, OtherBuiltInKinds) {
  Check(With(Object("apps/v1", "DaemonSet", "agent"),
             "status: {observedGeneration: 1, desiredNumberScheduled: 2, "
             "updatedNumberScheduled: 2, numberReady: 2, numberAvailable: 2}"),
        {{"spec: {}", kReady},
         {"status: {observedGeneration: null}", kPending},
         {"status: {updatedNumberScheduled: 1}", kPending, "1 of 2 pods are updated"}});
  Check(Object("batch/v1", "Job", "init"),
        {{"status: {active: 1}", kPending, "1 active"},
         {"spec: {suspend: true}", kSuspended},
         {"status: {conditions: [{type: Complete, status: 'True'}]}", kReady},
         {"status: {conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]}",
          kFailing, "BackoffLimitExceeded", true}});
  Check(Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a.b"),
        {{"status: {conditions: [{type: Established, status: 'True'}]}", kReady},
         {"status: {conditions: [{type: Established, status: 'False', reason: Installing}]}",
          kPending},
         {"status: {conditions: [{type: NamesAccepted, status: 'False', reason: Taken}]}", kFailing,
          "Taken", true}});
  Check(Object("v1", "PersistentVolumeClaim", "data"),
        {{"status: {phase: Pending}", kPending}, {"status: {phase: Bound}", kReady}});
  Check(Object("v1", "Pod", "once"), {{"status: {phase: Running}", kPending},
                                      {"status: {phase: Succeeded}", kReady},
                                      {"status: {phase: Failed}", kFailing, "", true}});
}

TEST(StatusOf, ACustomResourceFollowsTheConventions) {
  Check(Object("example.test/v1", "Widget", "w"),
        {{"spec: {}", kReady},
         {"status: {observedGeneration: 0}", kPending},
         {Failed("Waiting", "for a volume"), kPending, "for a volume"},
         {"status: {conditions: [{type: Ready, status: 'True', observedGeneration: 0}]}", kPending},
         {"status: {conditions: [{type: Stalled, status: 'True', reason: Bad}]}", kFailing, "Bad",
          true}});
}

TEST(StatusOf, FluxStatusOfAnEarlierSpecIsNeverCurrent) {
  Check(
      Kustomization("apps"),
      {{"spec: {}", kPending},
       {Applied("a"), kReady},
       {Working("a", "Building manifests"), kPending, "Building manifests"},
       {"spec: {suspend: true}", kSuspended},
       {"status: {conditions: [{type: Ready, status: 'True'}]}", kPending},
       {"status: {conditions: [{type: Ready, status: 'False', observedGeneration: 0}]}", kPending},
       {"status: {conditions: [{type: Stalled, status: 'True'}]}", kPending},
       {"status: {observedGeneration: 1, conditions: [{type: Stalled, status: 'True'}]}", kFailing,
        "", true}});
  Check(Object("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts"),
        {{"spec: {}", kPending}, {"spec: {type: oci}", kReady}});
}

TEST(StatusOf, OnlyFluxFailuresThatNeedSomeoneEndAWait) {
  Check(
      Kustomization("apps"),
      {{Failed("BuildFailed", "kustomize build failed"), kFailing, "BuildFailed: kustomize", true},
       {Failed("BuildFailed", "remote base: dial tcp: i/o timeout"), kFailing},
       {Failed("ArtifactFailed", "kustomization path not found"), kFailing, "", true},
       {Failed("ArtifactFailed", "failed to download archive: connection refused"), kFailing},
       {Failed("ReconciliationFailed", "Service/a/b dry-run failed (Invalid)"), kFailing, "", true},
       {Failed("ReconciliationFailed", "no matches for kind"), kFailing},
       {Failed("BuildFailed", "secrets \"sops\" not found"), kFailing},
       {Failed("BuildFailed", "decryption failed for 'a': cannot get sops data key"), kFailing},
       {Failed("BuildFailed", "failed to run '/usr/bin/git fetch --depth=1 a': error: 502"),
        kFailing},
       {Failed("HealthCheckFailed", "timeout waiting for"), kFailing},
       {Failed("DependencyNotReady", "dependency 'a/b' is not ready"), kPending}});
}

TEST(CauseOf, KnowsWhatSourceControllerSays) {
  using enum Cause;
  for (const auto& [ending, cause] : std::initializer_list<std::pair<std::string, Cause>>{
           {"authentication required: Bad credentials", kCredentials},
           {"ssh: handshake failed: ssh: unable to authenticate, attempted methods", kCredentials},
           {"ssh: handshake failed: knownhosts: key mismatch", kCredentials},
           {"tls: failed to verify certificate: x509: certificate signed by unknown", kCredentials},
           {"repository not found: ", kCredentials},
           {"dial tcp 127.0.0.1:34301: connect: connection refused", kNetwork},
           {"couldn't find remote ref \"refs/tags/v1\"", kMissingRef},
           {"no match found for semver: >9.0.0", kMissingRef}}) {
    EXPECT_EQ(CauseOf("GitOperationFailed", "failed to checkout and determine revision: " + ending),
              cause)
        << ending;
  }
}

TEST(CauseOf, KnowsTheFailuresOfOciRepositoriesAndBuckets) {
  const struct {
    const char* reason;
    const char* message;
    Cause cause;
  } cases[] = {
      {"OCIArtifactPullFailed", "GET https://r.test/v2/a/manifests/no: MANIFEST_UNKNOWN",
       Cause::kMissingRef},
      {"OCIArtifactPullFailed", "unexpected status code 401 Unauthorized", Cause::kCredentials},
      {"OCIArtifactPullFailed", "TOOMANYREQUESTS: retry later", Cause::kNetwork},
      {"ReadOperationFailed", "no match found for semver: 2.x", Cause::kMissingRef},
      {"VerificationError", "no matching signatures were found for 'r.test/a'", Cause::kSignature},
      {"VerificationError", "secrets \"cosign\" not found", Cause::kMissingInput},
      {"BucketOperationFailed", "bucket 'fleet' not found", Cause::kMissingRef},
  };
  for (const auto& each : cases)
    EXPECT_EQ(CauseOf(each.reason, each.message), each.cause) << each.message;
}

TEST(Poll, BacksOffAndStartsAgainOnProgress) {
  test::FakeClock clock;
  std::vector<Duration> times;
  Must(Poll(Context({}, clock), {}, [&]() -> Result<Round> {
    times.push_back(clock.elapsed());
    return Round{.missing = times.size() < 22 ? "it" : "", .progressed = times.size() == 21};
  }));
  EXPECT_EQ(times[0], 0s);
  EXPECT_LE(times[1], 25ms);
  EXPECT_GE(times[20] - times[19], 1s);
  EXPECT_LE(times[20] - times[19], 2s);
  EXPECT_LE(times[21] - times[20], 25ms);
}

TEST(Poll, PausesAfterASlowLookButNotAfterOneThatWasOnlyFarAway) {
  for (const auto& [look, pause] : {std::pair(1000ms, 750ms), std::pair(100ms, 0ms)}) {
    test::FakeClock clock;
    int looks = 0;
    Must(Poll(Context({}, clock), {}, [&, took = look]() -> Result<Round> {
      clock.Advance(took);
      return Round{.missing = ++looks < 2 ? "it" : "", .progressed = true};
    }));
    EXPECT_EQ(clock.elapsed(), look + pause + look);
  }
}

TEST(Poll, RidesOutARestartOfTheApiServer) {
  test::FakeClock clock;
  Must(Poll(Context({}, clock), {}, [&]() -> Result<Round> {
    if (clock.elapsed() < 40s) return Fail(ErrorCode::kUnavailable, "connection refused");
    if (clock.elapsed() < 45s) return Fail(ErrorCode::kForbidden, "roles not loaded");
    return Round{};
  }));
  EXPECT_GE(clock.elapsed(), 45s);
}

TEST(Poll, ARefusalEndsTheWaitAtOnceOrWhenItLasts) {
  for (const bool at_first : {true, false}) {
    test::FakeClock clock;
    const Status status = Poll(Context({}, clock), {}, [&]() -> Result<Round> {
      if (!at_first && clock.elapsed() == 0s) return Round{.missing = "it"};
      return Fail(ErrorCode::kForbidden, "may not list");
    });
    EXPECT_TRUE(Fails(status, ErrorCode::kForbidden, "may not list"));
    EXPECT_LE(clock.elapsed(), at_first ? 0s : 15s);
  }
}

TEST(Poll, ATimeoutSaysWhatWasMissingAndNotWhatCutTheLastLookShort) {
  test::FakeClock clock;
  const Context context = Context({}, clock).WithTimeout(1min);
  const Status status = Poll(context, {}, [&]() -> Result<Round> {
    if (clock.elapsed() < 50s) return Round{.missing = "2 pods to stop"};
    clock.Advance(10s);
    return Fail(ErrorCode::kDeadlineExceeded, "rate limiter");
  });
  ASSERT_TRUE(FailedWith(status, ErrorCode::kDeadlineExceeded));
  EXPECT_EQ(status.error().message, "timed out after 1m0s waiting for 2 pods to stop");
}

TEST(Poll, ATimeoutNamesAnOutage) {
  test::FakeClock clock;
  const Status status = Poll(Context({}, clock).WithTimeout(1min), {}, []() -> Result<Round> {
    return Fail(ErrorCode::kUnavailable, "connection refused");
  });
  EXPECT_TRUE(Fails(status, ErrorCode::kDeadlineExceeded, "connection refused"));
}

}  // namespace
}  // namespace flux::readiness
