#include "internal/readiness/sync.h"

#include "tests/unit/readiness/cluster_fixture.h"

namespace flux::readiness {
namespace {

// A running Flux at the revision "old". The change is in "new" and "newer".
class SyncTest : public ClusterFixture {
 protected:
  SyncTest() {
    Change(source, Fetched("old"));
    Change(root, Applied("old"));
    OnRequest(source, Fetched("new"));
    OnRequest(root, Applied("new"));
  }

  Result<Warnings> Wait(SyncScope scope = SyncScope::kSync) {
    return WaitForSync(context, cluster,
                       {.controllers = {fetcher, applier},
                        .source = source,
                        .kustomization = root,
                        .accepts =
                            [this](const Context&, const std::string& revision) {
                              asked.push_back(revision);
                              return revision.starts_with("new");
                            },
                        .wanted = "new or later",
                        .reachable_from_here = true,
                        .source_is_current = source_is_current,
                        .scope = scope});
  }

  // `container` patches the spec that the Deployment asks for.
  void PutWaitingPod(std::string_view waiting, std::string_view container = "name: manager",
                     int last_exit_code = 1) {
    Node pod =
        PodOf("source-controller",
              fmt::format("{{containerStatuses: [{{name: manager, restartCount: 2, state: "
                          "{{waiting: {}}}, lastState: {{terminated: {{exitCode: {}}}}}}}]}}",
                          waiting, last_exit_code));
    pod.Ensure({"spec", "containers"})
        .Append(With(Yaml("{name: manager, image: source-controller}"), container));
    Put(pod);
  }

  Node fetcher = Put(Deployment("source-controller"));
  Node applier = Put(Deployment("kustomize-controller"));
  Node source = Put(Repository());
  Node root = Put(Kustomization("root", {Kustomization("apps")}));
  bool source_is_current = false;
  std::vector<std::string> asked;
};

TEST_F(SyncTest, AQuickClusterCostsFewRequestsAndOneQuestionToGit) {
  Change(fetcher, kUnready);
  ChangeAt(100ms, fetcher, kAvailable);
  EXPECT_THAT(Must(Wait()), IsEmpty());
  EXPECT_LE(Requests(), 13);
  EXPECT_LE(clock.elapsed(), 250ms);
  EXPECT_EQ(asked, std::vector<std::string>{"new"});
  EXPECT_EQ(cluster.Peek(ObjectRef::Of(root))["status"]["lastAppliedRevision"].text(), "new");
}

TEST_F(SyncTest, NoLookIsSpentBeforeANewPodCouldHaveStarted) {
  Change(fetcher, "status: null");
  ChangeAt(150ms, fetcher, kAvailable);
  Must(Wait());
  EXPECT_EQ(Requests("Deployment"), 2);
}

TEST_F(SyncTest, ARootThatIsAtTheRevisionIsLeftAlone) {
  Change(root, Applied("new"));
  Must(Wait());
  EXPECT_EQ(Requests("patch Kustomization"), 0);
}

TEST_F(SyncTest, SomeoneElsesPushIsFine) {
  OnRequest(root, Applied("newer"));
  Must(Wait());
  EXPECT_EQ(asked, (std::vector<std::string>{"new", "newer"}));
}

TEST_F(SyncTest, ARootThatHasMovedOnToTheNextCommitCounts) {
  Change(root, Applied("new"));
  Change(root, Working("newer", "Building"));
  Must(Wait());
  EXPECT_LT(clock.elapsed(), 1s);
}

TEST_F(SyncTest, FailuresFromBeforeTheChangeDoNotAbortTheRepair) {
  Change(fetcher,
         "status: {replicas: 2, conditions: [{type: Progressing, reason: "
         "ProgressDeadlineExceeded}]}");
  PutWaitingPod("{reason: InvalidImageName}", "image: EARLIER");
  ChangeAt(1min, fetcher, kAvailable);
  Change(source, Failed("GitOperationFailed", "couldn't find remote ref"));
  Change(root, Failed("BuildFailed", "bad YAML"));
  Must(Wait());
  EXPECT_GE(clock.elapsed(), 1min);
}

TEST_F(SyncTest, AnUnansweredRequestLeavesAnOldFailureUnbelieved) {
  const Node slow = root = Put(With(Kustomization("slow"), Failed("BuildFailed", "bad YAML")));
  At(1min, [&] { OnRequest(slow, Applied("new")); });
  Must(Wait());
  EXPECT_EQ(Requests("patch Kustomization"), 1);
}

TEST_F(SyncTest, TransientFailuresAreTriedAgain) {
  OnRequest(source, [&] {
    if (clock.elapsed() < 40s) return Failed("GitOperationFailed", "dial tcp: no such host");
    return Fetched("new");
  });
  OnRequest(root, [&] {
    if (clock.elapsed() < 100s) return Failed("ArtifactFailed", "dial tcp: connection refused");
    return Applied("new");
  });
  Must(Wait());
  EXPECT_LT(Requests("patch"), 40);
}

TEST_F(SyncTest, AKeyThatIsAcceptedLateIsWaitedFor) {
  OnRequest(source, [&] {
    return clock.elapsed() < 14s ? Failed("GitOperationFailed", "ssh: unable to authenticate")
                                 : Fetched("new");
  });
  Must(Wait());
}

TEST_F(SyncTest, CredentialsThatStayRefusedEndTheWaitAndNameTheSide) {
  OnRequest(source, Failed("GitOperationFailed", "authentication required"));
  const auto result = Wait();
  EXPECT_TRUE(Fails(result, ErrorCode::kFailed,
                    "Terraform can read this repository; it is the cluster that cannot "
                    "authenticate. Check Secret ns/key."));
  EXPECT_EQ(result.error().summary, "Flux cannot fetch the repository");
  EXPECT_LT(clock.elapsed(), 25s);
  EXPECT_EQ(Requests("Kustomization"), 0);
}

TEST_F(SyncTest, AnUnreachableServerIsNamedAtTheTimeout) {
  OnRequest(source, Failed("GitOperationFailed", "dial tcp: i/o timeout"));
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kDeadlineExceeded, "it is the cluster that gets no answer"));
}

TEST_F(SyncTest, AMissingRefEndsTheWait) {
  OnRequest(source, Failed("GitOperationFailed", "couldn't find remote ref \"refs/heads/dev\""));
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "refs/heads/dev"));
  EXPECT_LT(clock.elapsed(), 10s);
}

TEST_F(SyncTest, ABuildFailureEndsTheWait) {
  OnRequest(root, Failed("BuildFailed", "bad YAML"));
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "Kustomization ns/root: BuildFailed: bad YAML"));
  EXPECT_LT(clock.elapsed(), 5s);
}

TEST_F(SyncTest, ARootThatWaitsForAFailedJobEndsTheWait) {
  const Node job = Put(With(Object("batch/v1", "Job", "init"),
                            "status: {conditions: [{type: Failed, status: 'True'}]}"));
  root = Put(With(Kustomization("root", {job}), "spec: {wait: true}"));
  OnRequest(root, Failed("HealthCheckFailed", "stalled resources"));
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "waits for Job ns/init"));
  EXPECT_LT(clock.elapsed(), 10s);
}

TEST_F(SyncTest, AnInvalidImageNameEndsTheWait) {
  Change(fetcher, kUnready);
  PutWaitingPod("{reason: InvalidImageName}");
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "container manager is waiting: InvalidImageName"));
  EXPECT_LT(clock.elapsed(), 6s);
}

TEST_F(SyncTest, AnImageThatTheRegistryLacksEndsTheWait) {
  Change(fetcher, kUnready);
  PutWaitingPod("{reason: ErrImagePull, message: not found}");
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "ErrImagePull: not found"));
  EXPECT_GT(clock.elapsed(), 60s);
  EXPECT_LT(clock.elapsed(), 75s);
}

TEST_F(SyncTest, AControllerThatRejectsItsArgumentsEndsTheWait) {
  Change(fetcher, kUnready);
  PutWaitingPod("{reason: CrashLoopBackOff}", "name: manager", 2);
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "exit code 2"));
  EXPECT_LT(clock.elapsed(), 6s);
}

TEST_F(SyncTest, OtherCrashesAndThoseOfEarlierArgumentsAreWaitedOut) {
  Change(fetcher, kUnready);
  PutWaitingPod("{reason: CrashLoopBackOff}", "args: [--mistake]", 2);
  At(1min, [&] { PutWaitingPod("{reason: CrashLoopBackOff}"); });
  ChangeAt(2min, fetcher, kAvailable);
  Must(Wait());
}

TEST_F(SyncTest, NodesThatJoinAfterTheProgressDeadlineAndASlowPullAreWaitedFor) {
  Change(fetcher, kUnready);
  ChangeAt(1min, fetcher,
           "status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}");
  At(2min, [&] { PutWaitingPod("{reason: ErrImagePull, message: not found}"); });
  At(150s, [&] { PutWaitingPod("{reason: ErrImagePull, message: i/o timeout}"); });
  ChangeAt(4min, fetcher, kAvailable);
  Must(Wait());
}

TEST_F(SyncTest, AnApplicationsImageMayStillBeOnItsWayFromABuild) {
  const Node web = Put(With(Deployment("web"), kUnready));
  Put(With(PodOf("web",
                 "{phase: Pending, containerStatuses: [{name: manager, state: {waiting: "
                 "{reason: ErrImagePull, message: not found}}}]}"),
           "spec: {containers: [{name: manager, image: web}]}"));
  root = Put(With(With(Kustomization("checking", {web}), "spec: {wait: true}"),
                  Working("new", "Running health checks")));
  ChangeAt(3min, root, Applied("new"));
  Must(Wait());
}

TEST_F(SyncTest, ASecretThatComesMinutesLateIsWaitedFor) {
  OnRequest(source, [&] {
    return clock.elapsed() < 3min ? Failed("AuthenticationFailed", "secrets \"key\" not found")
                                  : Fetched("new");
  });
  Must(Wait());
}

TEST_F(SyncTest, ATimeoutDuringAFetchGivesTheCauseOfTheLastOne) {
  OnRequest(source,
            "status: {conditions: [{type: Ready, status: Unknown}, {type: Reconciling, status: "
            "'True', reason: Progressing}, {type: FetchFailed, status: 'True', reason: "
            "AuthenticationFailed, message: key not found}]}");
  const auto result = Wait();
  EXPECT_TRUE(Fails(result, ErrorCode::kDeadlineExceeded, "its last fetch failed: key not found"));
  EXPECT_TRUE(Fails(result, ErrorCode::kDeadlineExceeded, "cannot authenticate"));
}

TEST_F(SyncTest, ANewSourceThatHasFetchedIsNotAskedToFetchAgain) {
  source_is_current = true;
  Change(source, Fetched("new"));
  Must(Wait());
  EXPECT_EQ(Requests("GitRepository"), 1);
}

TEST_F(SyncTest, AnAnswerThatOnlyAddedTheFinalizerEndsNothing) {
  source = Put(Repository("fresh"));
  OnRequest(source, "status: {observedGeneration: -1}");
  At(20s, [&] { OnRequest(source, Fetched("new")); });
  Must(Wait());
  EXPECT_GE(clock.elapsed(), 20s);
}

TEST_F(SyncTest, AReadyThatIsKeptDuringAFetchIsNotItsOutcome) {
  source = Put(With(Repository("slow"), Fetched("new")));
  At(20s, [&] { OnRequest(source, Failed("GitOperationFailed", "authentication required")); });
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kFailed, "cannot authenticate"));
}

TEST_F(SyncTest, AReadyThatIsWrittenBeforeItsRevisionEndsNothing) {
  OnRequest(root, "status: {conditions: [{type: Ready, status: 'True'}]}");
  ChangeAt(20s, root, Applied("new"));
  Must(Wait());
  EXPECT_GE(clock.elapsed(), 20s);
}

TEST_F(SyncTest, AnArtifactThatARolloutLostIsWaitedFor) {
  OnRequest(root, [&] {
    return clock.elapsed() < 1min
               ? Failed("ArtifactFailed",
                        "Source is not ready, artifact not found, retrying in 30s")
               : Applied("new");
  });
  Must(Wait());
}

TEST_F(SyncTest, AMirrorThatLagsIsFetchedAgainAndGitIsAskedOnceForEachRevision) {
  OnRequest(source, [&] { return Fetched(clock.elapsed() < 10s ? "old" : "new"); });
  Must(Wait());
  EXPECT_EQ(asked, (std::vector<std::string>{"old", "new"}));
}

TEST_F(SyncTest, ASourceThatWasPutBackIsAConflict) {
  Change(source, "spec: {ref: {branch: earlier}}");
  OnRequest(source, Fetched("old"));
  EXPECT_TRUE(Fails(Wait(), ErrorCode::kConflict, "earlier"));
}

TEST_F(SyncTest, ASuspendedRootIsAWarning) {
  for (const Node& suspended : {root, source}) {
    Change(suspended, "spec: {suspend: true}");
    const Warnings warnings = Must(Wait(SyncScope::kTree));
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_THAT(warnings[0].detail,
                HasSubstr(ObjectRef::Of(suspended).ToString() + ": it is suspended"));
  }
  EXPECT_EQ(Requests("patch Kustomization"), 0);
}

TEST_F(SyncTest, AControllerScaledToZeroIsAWarning) {
  Change(applier, "{spec: {replicas: 0}, status: null}");
  EXPECT_THAT(Must(Wait()).at(0).detail, HasSubstr("kustomize-controller is scaled to zero"));
}

TEST_F(SyncTest, OnlyTheTreeScopeWaitsForChildren) {
  ChangeAt(20s, Put(With(Kustomization("apps"), Applied("old"))), Applied("new"));
  Must(Wait());
  EXPECT_LT(clock.elapsed(), 1s);
  Must(Wait(SyncScope::kTree));
  EXPECT_GE(clock.elapsed(), 20s);
}

}  // namespace
}  // namespace flux::readiness
