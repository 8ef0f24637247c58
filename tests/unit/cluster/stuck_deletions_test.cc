#include "internal/cluster/stuck_deletions.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "tests/support/fake_cluster.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::FakeCluster;
using test::kTerminating;
using test::Must;
using test::Patched;
using test::Phrases;
using test::Says;
using test::Stub;

// A Pod on the node "n" that mounts the claim "c". The fake clock starts at the end of its grace
// period.
Node TerminatingPod() {
  return Patched(Stub({"v1", "Pod", "ns", "p"}, kTerminating),
                 "spec: {nodeName: n, volumes: [{persistentVolumeClaim: {claimName: c}}]}");
}

TEST(ExplainStuckDeletion, ExplainsOnlyWhatWaitingWillNotFinish) {
  const Node pod = TerminatingPod();
  const Node overdue = Patched(pod, "metadata: {deletionTimestamp: '2027-01-15T07:59:00Z'}");
  const Node dead_node = Stub({"v1", "Node", "", "n"});
  const Node ready_node =
      Patched(dead_node, "status: {conditions: [{type: Ready, status: 'True'}]}");
  const Node ns = Stub(NamespaceRef("ns"));
  const std::string undiscovered = "{type: NamespaceDeletionDiscoveryFailure, status: 'True'}";
  const Node claim = Stub({"v1", "PersistentVolumeClaim", "ns", "c"},
                          "metadata: {finalizers: [kubernetes.io/pvc-protection]}");
  const Node volume = Stub({"v1", "PersistentVolume", "", "v"},
                           "metadata: {finalizers: [kubernetes.io/pv-protection]}, spec: "
                           "{claimRef: {namespace: ns, name: c}}");
  const struct {
    const char* name;
    std::vector<Node> objects;  // the first is the one that was deleted
    Phrases why;
    int waited = 10;
  } cases[] = {
      {"a Pod on a ready node", {pod, ready_node}},
      {"a Pod on a dead node", {pod, dead_node}, {"node has not confirmed"}},
      {"the same, at first", {pod, dead_node}, {}, 1},
      {"an overdue Pod", {overdue, ready_node}, {"node has not confirmed"}},
      {"an empty Namespace", {ns}},
      {"a Namespace with a stopping Pod", {ns, pod}},
      {"a Namespace with an overdue Pod", {ns, overdue}, {"node n has not confirmed that Pod p"}},
      {"an API that is down",
       {Patched(ns, "status: {conditions: [" + undiscovered + "]}")},
       {"APIService"}},
      {"the same, with contents left",
       {Patched(ns, "status: {conditions: [" + undiscovered +
                        ", {type: NamespaceContentRemaining, status: 'True'}]}")}},
      {"a claim in use", {claim}, {"another object uses it"}},
      {"the same, at first", {claim}, {}, 9},
      {"a claim that is being unmounted", {claim, pod}},
      {"a volume whose claim stays",
       {volume, claim},
       {"PersistentVolumeClaim ns/c still uses it"},
       0},
      {"a volume whose claim is going", {volume, Patched(claim, kTerminating), pod}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake(each.objects);
    EXPECT_TRUE(Says(Must(ExplainStuckDeletion(fake.connection, each.objects[0],
                                               std::chrono::seconds(each.waited))),
                     each.why));
  }
}

}  // namespace
}  // namespace flux::cluster
