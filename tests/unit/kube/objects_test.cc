#include "internal/document/yaml.h"
#include "internal/kube/drift.h"
#include "internal/kube/permissions.h"
#include "internal/kube/staged_apply.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/result_matchers.h"

namespace flux::kube {
namespace {

std::string AsTest(const Node&) { return "test"; }

using test::Fails;
using test::Must;
using Strings = std::vector<std::string>;

Node Yaml(std::string_view text) { return Must(document::ParseYaml(text, "test")).at(0); }

Node Object(std::string_view api_version, std::string_view kind, std::string_view ns = "") {
  return Node::Map({{"apiVersion", api_version},
                    {"kind", kind},
                    {"metadata", Node::Map({{"namespace", ns}, {"name", "x"}})}});
}

Node Crd(std::string_view conditions = "") {
  Node crd = Object("apiextensions.k8s.io/v1", "CustomResourceDefinition");
  crd.Ensure("spec") = Yaml(
      "{group: a.test, names: {kind: Mouse, plural: mice}, versions: [{name: v1, served: true}]}");
  if (!conditions.empty()) crd.Ensure({"status", "conditions"}).Append(Yaml(conditions));
  return crd;
}

TEST(ObjectRef, IsTheSameAtEveryVersionOfItsGroup) {
  const ObjectRef ref{"a.test/v1", "Mouse", "apps", "x"};
  EXPECT_EQ(ref.ToString(), "Mouse apps/x");
  EXPECT_EQ(ref, (ObjectRef{"a.test", "Mouse", "apps", "x"}));
  EXPECT_NE(ref, (ObjectRef{"b.test/v1", "Mouse", "apps", "x"}));
}

class ApplyTest : public ::testing::Test {
 protected:
  const std::vector<Node> objects{Crd(), Object("a.test/v1", "Mouse", "x")};
  test::FakeKubeClient cluster;
  test::FakeClock clock;
  Context context{{}, clock};
};

TEST_F(ApplyTest, AppliesInOrderOfDependenceWithOneRequestEach) {
  const std::vector<Node> all{
      Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
      Object("a.test/v1", "Mouse", "x"),
      Object("apps/v1", "Deployment", "x"),
      Object("rbac.authorization.k8s.io/v1", "RoleBinding", "x"),
      Object("rbac.authorization.k8s.io/v1", "Role", "x"),
      Crd()};
  EXPECT_TRUE(ApplyInStages(context, cluster, all, AsTest));
  Strings expected;
  for (const Node& object : all) {
    expected.insert(expected.begin(), "apply " + ObjectRef::Of(object).ToString());
  }
  EXPECT_EQ(cluster.requests(), expected);
}

TEST_F(ApplyTest, WaitsOnlyForACrdThatIsNeededAndSaysWhichIsLate) {
  cluster.Put(Crd("{type: Established, status: 'False'}"));
  EXPECT_TRUE(ApplyInStages(context, cluster, std::span(objects).first(1), AsTest));
  EXPECT_TRUE(Fails(ApplyInStages(context, cluster, objects, AsTest), ErrorCode::kDeadlineExceeded,
                    "has not established CustomResourceDefinition x"));
  cluster.before_request = [&](std::string_view verb, const ObjectRef&) {
    if (verb == "get") cluster.Put(Crd("{type: Established, status: 'True'}"));
    return Status();
  };
  EXPECT_TRUE(ApplyInStages(context, cluster, objects, AsTest));
}

TEST_F(ApplyTest, OutwaitsAServerThatLagsBehindItsCrd) {
  int refusals = 2;
  cluster.before_request = [&](std::string_view, const ObjectRef& ref) -> Status {
    if (ref.kind == "Mouse" && refusals-- > 0) return Fail(ErrorCode::kNotFound, "not served");
    return {};
  };
  EXPECT_TRUE(ApplyInStages(context, cluster, objects, AsTest));
}

TEST_F(ApplyTest, RefusesADuplicateBeforeAnyWrite) {
  EXPECT_TRUE(Fails(ApplyInStages(context, cluster, std::vector{Crd(), Crd()}, AsTest),
                    ErrorCode::kInvalid, "twice"));
  EXPECT_EQ(cluster.requests(), Strings());
}

TEST_F(ApplyTest, AUserWhoMayNotAskAboutPermissionsIsNotRefused) {
  cluster.before_request = [](std::string_view, const ObjectRef&) -> Status {
    return Fail(ErrorCode::kForbidden, "no reviews");
  };
  EXPECT_TRUE(CheckPermissions(context, cluster, objects));
}

TEST(FindDrift, ReportsOnlyWhatDiffersInMeaning) {
  struct Case {
    const char* desired;
    const char* live;
    const char* drift;
  };
  for (const auto& [desired, live, drift] : std::vector<Case>{
           {"a: {b: 1}", "{a: {b: 1, c: 2}, d: 3}", ""},
           {"a: {b: 1, c: x}", "a: {b: 2}", "a.b a.c"},
           {"{status: {a: 1}, metadata: {uid: u, creationTimestamp: null}}", "a: 1", ""},
           {"metadata: {labels: {a: '', b: 60s}}", "metadata: {labels: {b: 1m}}",
            "metadata.labels.a metadata.labels.b"},
           {"{a: false, b: 0, c: '', d: [], e: {f: {}}, g: null}", "z: 1", ""},
           {"{timeoutSeconds: 0, imagePullPolicy: ''}", "{timeoutSeconds: 1, imagePullPolicy: A}",
            ""},
           {"{replicas: 0, suspend: false}", "{replicas: 1, suspend: true}", "replicas suspend"},
           {"allowPrivilegeEscalation: false", "z: 1", "allowPrivilegeEscalation"},
           {"limits: {a: 1000m, b: 1024Mi, c: 1.1, d: 1e3, e: 0.1m, f: 1E}",
            "limits: {a: '1', b: 1Gi, c: 1100m, d: 1k, e: 1m, f: 1000P}", ""},
           {"limits: {a: 1G, b: 1m}", "limits: {a: 1Gi, b: 60s}", "limits.a limits.b"},
           {"{interval: 60s, ratio: 1.0}", "{interval: 1m0s, ratio: 1}", ""},
           {"env: [{name: A, value: 60s}, {name: B, value: ''}, {name: C, value: ''}]",
            "env: [{name: Z}, {name: A, value: 1m}, {name: B}, {name: C, value: c}]",
            "env[A].value env[C].value"},
           {"containers: [{name: a}]", "containers: [{name: b}]", "containers[a]"},
           {"args: [a, b]", "args: [a, b, c]", "args"},
           {"tolerations: [{key: a}]", "tolerations: [{key: z}, {key: a, effect: e}]", ""},
           {"rules: [{apiGroups: [''], verbs: [get]}]", "rules: [{apiGroups: [a], verbs: [get]}]",
            "rules[0]"},
           {"egress: [{}]", "z: 1", "egress[0]"},
           {"{aggregationRule: {}, rules: [{verbs: [get]}]}", "rules: []", ""},
           {"{apiVersion: v1, kind: Secret, stringData: {a: CA, b: x}, data: {c: \"Q0\\nE=\"}}",
            "data: {a: Q0E=, b: eQ==, c: Q0E=}", "data.b"},
       }) {
    EXPECT_EQ(Join(FindDrift(Yaml(desired), Yaml(live)), " "), drift) << desired;
  }
}

TEST(FindDrift, TrustsAFieldThatItsManagerStillOwns) {
  const Node desired = Yaml("containers: [{name: a, image: original, tty: true}]");
  const Node live = Yaml(R"(
containers: [{name: a, image: rewritten}]
metadata:
  managedFields:
  - {manager: us, operation: Apply, fieldsV1: {f:containers: {'k:{"name":"a"}': {f:image: {}}}}}
)");
  const auto by = [](const char* name) {
    return [name](const Node& entry) { return entry["manager"] == Node(name); };
  };
  EXPECT_EQ(FindDrift(desired, live, by("us")), Strings{"containers[a].tty"});
  EXPECT_EQ(FindDrift(desired, live, by("them")).size(), 2);
}

}  // namespace
}  // namespace flux::kube
