#include "internal/readiness/wait.h"

#include "tests/unit/readiness/cluster_fixture.h"

namespace flux::readiness {
namespace {

class WaitTest : public ClusterFixture {
 protected:
  Result<Warnings> Wait(const ObjectRef& target) {
    return WaitUntilReady(context, cluster, std::vector{target}, options);
  }
  Result<Warnings> Wait(const Node& target) { return Wait(ObjectRef::Of(target)); }

  Node PutApplied(std::string_view name, const std::vector<Node>& inventory = {}) {
    return Put(With(Kustomization(name, inventory), Applied("a")));
  }
  Node PutChecking(std::string_view name, const std::vector<Node>& inventory) {
    return Put(With(With(Kustomization(name, inventory), "spec: {wait: true}"),
                    Working("a", "Running health checks")));
  }
  Node PutParked(std::string_view name, std::string_view dependency) {
    return Put(With(With(Kustomization(name), Failed("DependencyNotReady", "not ready")),
                    fmt::format("spec: {{dependsOn: [{{name: {}}}]}}", dependency)));
  }

  // Six waiting parents, of which the first `holders` have run, under a root that does not wait.
  Node PutNestedWaits(int holders) {
    Put(Deployment("kustomize-controller"));
    std::vector<Node> parents;
    for (int i = 0; i < 6; ++i) {
      const std::string name = fmt::format("app{}", i);
      parents.push_back(i < holders ? PutChecking(name, {Put(Kustomization(name + "-init"))})
                                    : Put(With(Kustomization(name), "spec: {wait: true}")));
    }
    return PutApplied("root", parents);
  }

  Node source = Put(With(Repository(), Fetched("a")));
  std::vector<std::pair<Duration, std::string>> progress;
  WaitOptions options{.progress = [this](const std::string& line) {
    progress.emplace_back(clock.elapsed(), line);
  }};
};

TEST_F(WaitTest, AKindAndAnObjectThatDoNotExistYetAreWaitedFor) {
  const Node web = Put(Deployment("web"));
  const Node widget = With(Object("example.test/v1", "Widget", "w"), Failed("Starting", ""));
  At(5s, [&] { Put(widget); });
  ChangeAt(6s, widget, "status: null");
  const std::vector<ObjectRef> targets = {{"", "Widget", "ns", "w"}, ObjectRef::Of(web)};
  Must(WaitUntilReady(context, cluster, targets, options));
  EXPECT_GE(clock.elapsed(), 6s);
}

TEST_F(WaitTest, ANamespacedTargetNeedsANamespace) {
  EXPECT_TRUE(
      Fails(Wait(ObjectRef{"", "Deployment", "", "web"}), ErrorCode::kInvalid, "namespace"));
}

TEST_F(WaitTest, AChildThatIsReadyAtAnOldRevisionIsNotReady) {
  const Node child = Put(With(Kustomization("child"), Applied("old")));
  ChangeAt(10s, child, Applied("a"));
  const Node root = PutApplied("root", {child});
  options.transitive = false;
  Must(Wait(root));
  EXPECT_EQ(clock.elapsed(), 0s);
  options.transitive = true;
  Must(Wait(root));
  EXPECT_GE(clock.elapsed(), 10s);
  EXPECT_THAT(progress.at(0).second, HasSubstr("at revision old, and its source is at a"));
}

TEST_F(WaitTest, CommitsAndPeriodicReconcilesDuringTheWaitUndoNoProgress) {
  const Node quick = PutApplied("quick");
  const Node slow = Put(Kustomization("slow"));
  ChangeAt(5s, source, Fetched("b"));
  ChangeAt(5s, quick, Working("b", "Building"));
  ChangeAt(10s, source, Fetched("c"));
  ChangeAt(10s, slow, Applied("b"));
  Must(Wait(PutApplied("root", {quick, slow})));
  EXPECT_LT(clock.elapsed(), 13s);
}

TEST_F(WaitTest, ASourceWithANewSpecMakesItsEarlierRevisionOld) {
  const Node child = PutApplied("child");
  const Node root = Put(Kustomization("root", {child}));
  ChangeAt(5s, source, "metadata: {generation: 2}");
  ChangeAt(10s, source, "status: {observedGeneration: 2, artifact: {revision: b}}");
  ChangeAt(10s, root, Applied("b"));
  ChangeAt(30s, child, Applied("b"));
  Must(Wait(root));
  EXPECT_GE(clock.elapsed(), 30s);
}

TEST_F(WaitTest, ALeafThatWasReadyIsReadAgainOnlyOnceItsOwnerHasApplied) {
  const Node web = Put(Deployment("web"));
  const Node root = Put(Kustomization("root", {web}));
  At(10s, [&] { EXPECT_EQ(Requests("Deployment ns/web"), 1); });
  ChangeAt(10s, web, "metadata: {generation: 2}");
  ChangeAt(10s, root, Applied("a"));
  ChangeAt(20s, web, "status: {observedGeneration: 2}");
  Must(Wait(root));
  EXPECT_GE(clock.elapsed(), 20s);
}

TEST_F(WaitTest, FiveThousandObjectsCostAsManyRequestsAsFive) {
  std::vector<size_t> costs;
  for (const int count : {5, 5000}) {
    std::vector<Node> inventory = {
        Object("v1", "Secret", "s"),
        Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c")};
    for (int i = 0; i < count; ++i) {
      Node widget = Object("example.test/v1", "Widget", std::to_string(i));
      widget.Ensure({"metadata", "namespace"}) = std::to_string(i);
      inventory.push_back(Put(widget));
    }
    const size_t before = Requests();
    Must(Wait(PutApplied("root", inventory)));
    costs.push_back(Requests() - before);
  }
  EXPECT_EQ(costs[0], costs[1]);
  EXPECT_EQ(Requests("list Widget"), 2);
  EXPECT_EQ(Requests("Secret") + Requests("CustomResourceDefinition"), 0);
}

TEST_F(WaitTest, AKindThatIsMostlyOtherPeoplesIsListedOnceAndThenReadByName) {
  for (int i = 0; i < 1000; ++i) Put(Deployment(fmt::format("bystander-{}", i)));
  const Node web = Put(With(Deployment("web"), kUnready));
  const Node root = PutApplied("root", {web, Put(Deployment("worker"))});
  ChangeAt(2s, web, std::string(kAvailable));
  Must(Wait(root));
  EXPECT_GE(clock.elapsed(), 2s);
  EXPECT_EQ(Requests("list Deployment"), 1);
}

TEST_F(WaitTest, ADeepChainIsFollowedToItsEndAndShownShort) {
  Node top = Put(With(Deployment("web"), kUnready));
  for (int i = 0; i < 200; ++i) top = PutApplied(fmt::format("level{}", i), {top});
  context = context.WithTimeout(10ms);
  const auto result = Wait(top);
  ASSERT_TRUE(Fails(result, ErrorCode::kDeadlineExceeded, "applies Deployment ns/web"));
  EXPECT_LT(std::ranges::count(result.error().message, '\n'), 15);
  EXPECT_LT(Requests(), 8);
}

TEST_F(WaitTest, SuspendedAndUnreadableObjectsAreReportedAndNotWaitedFor) {
  const Node paused =
      Put(With(Kustomization("paused", {Deployment("gone")}), "spec: {suspend: true}"));
  const Node hidden = Put(Object("example.test/v1", "Widget", "hidden"));
  fault = [](std::string_view verb, const ObjectRef& ref) -> Status {
    if (verb == "list" || ref.kind == "Widget") return Fail(ErrorCode::kForbidden, "not allowed");
    return {};
  };
  EXPECT_EQ(Must(Wait(PutApplied("root", {paused, hidden}))).at(0).detail,
            "  Kustomization ns/paused: it is suspended\n"
            "  Widget ns/hidden: it could not be read: not allowed");
  EXPECT_TRUE(Fails(Wait(hidden), ErrorCode::kForbidden, "not allowed"));
}

TEST_F(WaitTest, TheInventoryOfAnotherClusterIsNotLookedForHere) {
  Must(Wait(Put(With(PutApplied("remote", {Deployment("there")}), "spec: {kubeConfig: {a: b}}"))));
  EXPECT_EQ(Requests("Deployment"), 0);
}

TEST_F(WaitTest, AJobThatItsTtlRemovesIsDoneUnlessItFailed) {
  const Node job = With(Object("batch/v1", "Job", "init"), "spec: {ttlSecondsAfterFinished: 0}");
  Must(Wait(PutApplied("root", {job})));
  At(5s, [&] { cluster.Remove(ObjectRef::Of(job)); });
  Must(Wait(Put(job)));
  Put(With(job, "status: {conditions: [{type: Failed, status: 'True', reason: Crashed}]}"));
  At(clock.elapsed() + 1ms, [&] { cluster.Remove(ObjectRef::Of(job)); });
  EXPECT_TRUE(Fails(Wait(job), ErrorCode::kFailed, "Crashed"));
}

TEST_F(WaitTest, AFailedLeafIsNotBelievedWhileItsOwnerHasAChangeToApply) {
  const Node job = Put(With(Object("batch/v1", "Job", "init"),
                            "status: {conditions: [{type: Failed, status: 'True'}]}"));
  const Node root = Put(With(Kustomization("root", {job}), Applied("old")));
  ChangeAt(1min, root, Applied("a"));
  ChangeAt(1min, job, "status: {conditions: [{type: Complete, status: 'True'}]}");
  Must(Wait(root));
}

TEST_F(WaitTest, AFailureIsNotBelievedUntilTheSourceHasBeenFetchedAgain) {
  const Node app = Put(With(PutApplied("app"), Failed("BuildFailed", "bad YAML")));
  OnRequest(app, Failed("BuildFailed", "bad YAML"));
  OnRequest(source, Fetched("fix"));
  ChangeAt(30s, app, Applied("fix"));
  Must(Wait(app));
}

TEST_F(WaitTest, AFailureEndsTheWaitEvenIfFluxCannotBeAsked) {
  const Node app = Put(With(PutApplied("app"), Failed("BuildFailed", "bad YAML")));
  fault = [](std::string_view verb, const ObjectRef&) -> Status {
    if (verb == "patch") return Fail(ErrorCode::kForbidden, "read only");
    return {};
  };
  EXPECT_TRUE(Fails(Wait(app), ErrorCode::kFailed, "bad YAML"));
  EXPECT_LT(clock.elapsed(), 12s);
}

TEST_F(WaitTest, AFailureIsNotBelievedWhileFluxIsTooBusyToAnswer) {
  const Node app = Put(With(PutApplied("app"), Failed("BuildFailed", "bad YAML")));
  ChangeAt(1min, app, Applied("a"));
  Must(Wait(app));
}

TEST_F(WaitTest, AMissingPathIsNotBelievedUntilTheNewRevisionWasTried) {
  const std::string missing = Failed("ArtifactFailed", "kustomization path not found");
  const Node app = Put(With(PutApplied("app"), missing));
  OnRequest(app, [&] { return clock.elapsed() < 20s ? missing : Applied("fix"); });
  At(20s, [&] { OnRequest(source, Fetched("fix")); });
  Must(Wait(app));
}

TEST_F(WaitTest, AnInvalidObjectIsBelievedOnlyOnceNothingElseIsRollingOut) {
  const std::string invalid = Failed("ReconciliationFailed", "Widget/w dry-run failed (Invalid)");
  const Node app = Put(With(PutApplied("app"), invalid));
  const Node crds = Put(Kustomization("crds"));
  OnRequest(app, invalid);
  OnRequest(source, Fetched("a"));
  ChangeAt(1min, crds, Applied("a"));
  EXPECT_TRUE(Fails(Wait(PutApplied("root", {app, crds})), ErrorCode::kFailed, "Invalid"));
  EXPECT_GE(clock.elapsed(), 1min);
  EXPECT_LT(clock.elapsed(), 70s);
}

TEST_F(WaitTest, ADependentIsWokenOnceItsDependencyIsReady) {
  const Node init = Put(Kustomization("init"));
  const Node service = PutParked("service", "init");
  OnRequest(service, Applied("a"));
  At(10s, [&] { EXPECT_EQ(Requests("patch"), 0); });
  ChangeAt(10s, init, Applied("a"));
  Must(Wait(service));
  EXPECT_LT(clock.elapsed(), 13s);
}

TEST_F(WaitTest, ObjectsThatWaitForEachOtherEndTheWait) {
  const Node parent = PutChecking("parent", {PutParked("child", "parent")});
  EXPECT_TRUE(
      Fails(Wait(parent), ErrorCode::kFailed,
            "Kustomization ns/parent -> Kustomization ns/child -> Kustomization ns/parent"));
  EXPECT_LT(clock.elapsed(), 12s);
}

TEST_F(WaitTest, ATimeoutShowsThePathToEachLeafWithItsReasons) {
  const Node web = Put(With(Deployment("web"), kUnready));
  const Node db = Put(With(With(Deployment("db"), kUnready), "kind: StatefulSet"));
  Put(PodOf("web",
            "{containerStatuses: [{name: app, restartCount: 4, state: {waiting: {reason: "
            "CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3, reason: Error}}}]}"));
  Put(PodOf("db",
            "{conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, "
            "message: \"0/3 nodes:\\n taint\"}]}"));
  const Node jobs =
      Put(With(With(Kustomization("jobs"), Failed("ReconciliationFailed", "webhook")),
               "status: {history: [{lastReconciled: noon, lastReconciledDuration: 2s, "
               "lastReconciledStatus: Failed, metadata: {revision: a}}]}"));
  Put(With(Object("v1", "Event", "e"),
           "{involvedObject: {kind: Kustomization, name: jobs}, lastTimestamp: noon, count: 2, "
           "reason: Denied, message: by policy}"));
  const auto result = Wait(PutApplied("root", {PutChecking("apps", {web, db}), jobs}));
  ASSERT_TRUE(FailedWith(result, ErrorCode::kDeadlineExceeded));
  EXPECT_EQ(result.error().message,
            R"(timed out after 5m0s waiting for Kustomization ns/root, transitively:

  Kustomization ns/root: ready
    applies Kustomization ns/apps: Progressing: Running health checks
      waits for Deployment ns/web: 0 of 1 pods are ready
        - pod web-1: container app is waiting: CrashLoopBackOff; its last run ended with exit code 3 (Error); restarts: 4
      waits for StatefulSet ns/db: 0 of 1 pods are ready
        - pod db-1: Unschedulable: 0/3 nodes: taint
    applies Kustomization ns/jobs: ReconciliationFailed: webhook
      - attempt at noon: Failed after 2s, revision a
      - event at noon (2 times): Denied: by policy)");
}

TEST_F(WaitTest, AWaitThatIsNotTransitiveIsStillExplainedToTheLeaf) {
  options.transitive = false;
  EXPECT_TRUE(Fails(Wait(PutChecking("apps", {Deployment("web")})), ErrorCode::kDeadlineExceeded,
                    "waits for Deployment ns/web: it does not exist"));
}

TEST_F(WaitTest, CancellationReturnsAtOnce) {
  size_t requests = 0;
  At(10s, [&] {
    stop.request_stop();
    requests = Requests() + 1;
  });
  EXPECT_TRUE(Fails(Wait(Put(Kustomization("app"))), ErrorCode::kCancelled, "ns/app"));
  EXPECT_EQ(Requests(), requests);
}

TEST_F(WaitTest, StarvationIsNamedWithinThirtySecondsAndInTheFailure) {
  const auto result = Wait(PutNestedWaits(4));
  for (const std::string_view words :
       {"Holding the workers: ns/app0, ns/app1, ns/app2, ns/app3\n", "Starved: ns/app0-init, ",
        R"(controllers = { "kustomize-controller" = { concurrent = 10 } })"}) {
    EXPECT_TRUE(Fails(result, ErrorCode::kDeadlineExceeded, words));
    EXPECT_TRUE(std::ranges::any_of(progress, [&](const auto& entry) {
      return entry.first < 30s && entry.second.contains(words);
    })) << words;
  }
}

TEST_F(WaitTest, StarvationThatPassesIsAWarning) {
  const Node root = PutNestedWaits(4);
  ChangeAt(1min, root, "status: {inventory: null}");
  EXPECT_EQ(Must(Wait(root)).at(0).summary, "Nested waits are starving Flux of workers");
}

TEST_F(WaitTest, AFreeWorkerIsNoStarvation) {
  EXPECT_THAT(Wait(PutNestedWaits(3)).error().message, Not(HasSubstr("workers")));
}

TEST_F(WaitTest, ConditionsFromBeforeARestartHoldNoWorker) {
  Put(PodOf("kustomize-controller",
            "{containerStatuses: [{state: {running: {startedAt: '2027-01-15T08:00:01Z'}}}]}"));
  EXPECT_THAT(Wait(PutNestedWaits(4)).error().message, Not(HasSubstr("workers")));
}

TEST_F(WaitTest, ReconcileFetchesTheSourceFirstAndOnlyIfAsked) {
  const Node app = PutApplied("app");
  const std::vector targets = {ObjectRef::Of(app)};
  std::string revision = "a";
  OnRequest(source, [&] { return Fetched(revision = "b"); });
  OnRequest(app, [&] { return Applied(revision); });
  for (const bool with_source : {false, true}) {
    Must(Reconcile(context, cluster, targets, with_source, options));
    EXPECT_EQ(cluster.Peek(targets[0])["status"]["lastAppliedRevision"].text(),
              with_source ? "b" : "a");
  }
  EXPECT_EQ(Requests("patch Kustomization"), 2);
}

TEST_F(WaitTest, ReconcileTakesNoEarlierSuccessForAnAnswerButTakesALaterRequests) {
  const Node app = PutApplied("app");
  ChangeAt(20s, app,
           "{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: hook}}, "
           "status: {lastHandledReconcileAt: hook}}");
  Must(Reconcile(context, cluster, std::vector{ObjectRef::Of(app)}, false, options));
  EXPECT_GE(clock.elapsed(), 20s);
}

TEST_F(WaitTest, ReconcileRefusesWhatFluxCannotReconcile) {
  const auto reconcile = [&](const Node& target) {
    return Reconcile(context, cluster, std::vector{ObjectRef::Of(target)}, true, options);
  };
  EXPECT_TRUE(Fails(reconcile(Put(Deployment("web"))), ErrorCode::kInvalid, "Flux's kinds"));
  EXPECT_TRUE(Fails(reconcile(Repository("other")), ErrorCode::kNotFound, "does not exist"));
  EXPECT_EQ(Requests("patch"), 0);
}

}  // namespace
}  // namespace flux::readiness
