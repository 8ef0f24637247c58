// A fake cluster on a fake clock, and a scripted stand-in for Flux's controllers.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/result_matchers.h"

namespace flux::readiness {

using document::Node;
using kube::ObjectRef;
using test::Fails;
using test::Must;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using namespace std::chrono_literals;

inline Node Yaml(std::string_view text) { return Must(document::ParseYaml(text, "test")).at(0); }

inline Node With(Node object, std::string_view patch) {
  document::ApplyMergePatch(object, Yaml(patch));
  return object;
}

inline Node Object(std::string_view api_version, std::string_view kind, std::string_view name) {
  return Node::Map(
      {{"apiVersion", api_version},
       {"kind", kind},
       {"metadata",
        Node::Map(
            {{"name", name}, {"namespace", "ns"}, {"generation", 1}, {"resourceVersion", "0"}})}});
}

// The patches below are for With() and Change().

inline std::string Failed(std::string_view reason, std::string_view message) {
  return fmt::format(
      "status: {{conditions: [{{type: Ready, status: 'False', reason: {}, message: {}}}]}}", reason,
      Quote(message));
}

inline std::string Fetched(std::string_view revision) {
  return fmt::format(
      "status: {{observedGeneration: 1, artifact: {{revision: '{}'}}, "
      "conditions: [{{type: Ready, status: 'True'}}]}}",
      revision);
}

inline std::string Applied(std::string_view revision) {
  return fmt::format(
      "status: {{observedGeneration: 1, lastAppliedRevision: '{0}', lastAttemptedRevision: '{0}', "
      "conditions: [{{type: Ready, status: 'True'}}]}}",
      revision);
}

inline std::string Working(std::string_view revision, std::string_view message) {
  return fmt::format(
      "status: {{lastAttemptedRevision: '{}', conditions: [{{type: Ready, status: Unknown}}, "
      "{{type: Reconciling, status: 'True', reason: Progressing, message: {}, "
      "lastTransitionTime: '2027-01-15T08:00:00Z'}}]}}",
      revision, message);
}

inline constexpr std::string_view kAvailable =
    "status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, "
    "availableReplicas: 1}";
inline constexpr std::string_view kUnready = "status: {readyReplicas: 0, availableReplicas: 0}";

inline Node Repository(std::string_view name = "repo") {
  return With(Object("source.toolkit.fluxcd.io/v1", "GitRepository", name),
              "spec: {url: 'https://git.test/fleet', ref: {branch: main}, secretRef: {name: key}}");
}

inline Node Kustomization(std::string_view name, const std::vector<Node>& inventory = {}) {
  Node object = Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name);
  object.Ensure({"spec", "sourceRef"}) = Node::Map({{"kind", "GitRepository"}, {"name", "repo"}});
  object.Ensure({"status", "observedGeneration"}) = -1;
  for (const Node& member : inventory) {
    const ObjectRef ref = ObjectRef::Of(member);
    const std::string id = fmt::format("{}_{}_{}_{}", ref.ns, ref.name, ref.group(), ref.kind);
    object.Ensure({"status", "inventory", "entries"}).Append(Node::Map({{"id", id}}));
  }
  return object;
}

inline Node Deployment(std::string_view name) {
  return With(With(Object("apps/v1", "Deployment", name), kAvailable),
              fmt::format("{{metadata: {{labels: {{app.kubernetes.io/part-of: flux}}}}, "
                          "spec: {{template: {{metadata: {{labels: {{app: {0}}}}}, "
                          "spec: {{containers: [{{name: manager, image: {0}}}]}}}}}}}}",
                          name));
}

inline Node PodOf(std::string_view app, std::string_view status) {
  return With(Object("v1", "Pod", fmt::format("{}-1", app)),
              fmt::format("{{metadata: {{labels: {{app: {}}}}}, status: {}}}", app, status));
}

class ClusterFixture : public ::testing::Test {
 protected:
  ClusterFixture() {
    cluster.before_request = [this](std::string_view verb, const ObjectRef& ref) -> Status {
      while (!script_.empty() && script_.begin()->first <= clock.elapsed()) {
        script_.extract(script_.begin()).mapped()();
      }
      for (const auto& [controlled, outcome] : controllers_) Answer(controlled, outcome);
      return fault ? fault(verb, ref) : Status();
    };
  }

  Node Put(Node object) {
    cluster.Put(object);
    return object;
  }

  void Change(const Node& object, std::string_view patch) {
    Node next = With(cluster.Peek(ObjectRef::Of(object)), patch);
    next.Ensure({"metadata", "resourceVersion"}) = fmt::format("change-{}", ++changes_);
    cluster.Put(std::move(next));
  }

  void At(Duration time, std::function<void()> event) { script_.emplace(time, std::move(event)); }
  void ChangeAt(Duration time, const Node& object, std::string_view patch) {
    At(time, [this, object, text = std::string(patch)] { Change(object, text); });
  }

  // Answers each request to reconcile `object` with the patch that `outcome` then gives.
  void OnRequest(const Node& object, std::function<std::string()> outcome) {
    controllers_[ObjectRef::Of(object)] = std::move(outcome);
  }
  void OnRequest(const Node& object, const std::string& outcome) {
    OnRequest(object, [outcome] { return outcome; });
  }

  size_t Requests(std::string_view words = "") const {
    return std::ranges::count_if(cluster.requests(),
                                 [&](const std::string& line) { return line.contains(words); });
  }

  test::FakeClock clock;
  std::stop_source stop;
  Context context = Context(stop.get_token(), clock).WithTimeout(5min);
  test::FakeKubeClient cluster;
  std::function<Status(std::string_view verb, const ObjectRef&)> fault;

 private:
  void Answer(const ObjectRef& ref, const std::function<std::string()>& outcome) {
    const Node object = cluster.Peek(ref);
    const Node& token = object["metadata"]["annotations"]["reconcile.fluxcd.io/requestedAt"];
    if (token == object["status"]["lastHandledReconcileAt"]) return;
    Change(object, outcome());
    Change(object, fmt::format("status: {{lastHandledReconcileAt: '{}'}}", token.text()));
  }

  std::multimap<Duration, std::function<void()>> script_;
  std::map<ObjectRef, std::function<std::string()>> controllers_;
  int changes_ = 0;
};

}  // namespace flux::readiness
