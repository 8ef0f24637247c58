#include "internal/checks/sync_source.h"

#include <gtest/gtest.h>

#include "internal/checks/cloud_identity.h"
#include "internal/checks/drift.h"
#include "internal/forecast/move.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ErrorText;
using test::Patched;
using test::Phrases;
using test::Says;

constexpr const char* kOci =
    "kind: OCIRepository, spec: {url: 'oci://r.test/a', ref: {branch: null, tag: v1}}";

// A Flux that is not self-managed, and follows an OCI artifact.
forecast::FluxBuild Build(std::string_view source = "") {
  forecast::FluxBuild build = test::BuildWith();
  for (Node& object : build.objects) {
    if (kube::ObjectRef::Of(object) == build.source_ref())
      object = Patched(test::SourceObject(kOci), source);
  }
  build.source_kind = manifests::kOciRepository;
  build.is_self_managed = false;
  return build;
}

std::string TextOf(const Result<Warnings>& result) {
  return result ? test::TextOf(*result) : "refused: " + ErrorText(result);
}

TEST(CheckSourceIsUsable, RefusesOnlyANewSourceThatIsKnownToBeBad) {
  using enum ErrorCode;
  const cluster::Installation same = test::RunningFlux("", kOci);
  const cluster::Installation other = test::RunningFlux();
  const struct {
    cluster::Installation installation;
    ErrorCode failure;
    const char* outcome;
    const char* source = "";
  } cases[] = {
      {{}, kInvalid, "refused: Flux cannot use"},
      {other, kInvalid, "refused: Flux cannot use"},
      {same, kInvalid, "What Flux follows was not checked"},
      {{}, kNotFound, "What Flux follows was not found"},
      {same, kNotFound, "What Flux follows was not found"},
      {other, kNotFound, "refused: Flux cannot fetch"},
      {other, kNotFound, "What Flux follows was not found", "spec: {provider: aws}"},
      {other, kUnauthenticated, "What Flux follows was not checked"},
  };
  for (const auto& each : cases) {
    const forecast::DesiredState desired{.followed = {.failure = Error{each.failure}},
                                         .build = Build(each.source)};
    const std::string text = TextOf(CheckSourceIsUsable(desired, each.installation));
    EXPECT_TRUE(text.starts_with(each.outcome)) << text;
  }
}

TEST(CheckOnlyProviderManagesFlux, UsesTheInventoryOnlyWhileAnUnknownInputIsUnchanged) {
  const kube::ObjectRef root = cluster::RootRef("ns");
  const cluster::LiveObjects live = test::ByRef({test::WithInventory(test::RootObject(), {root})});
  const auto check = [&](forecast::Forecast after) {
    return ErrorText(CheckOnlyProviderManagesFlux(
        Build(), {test::RootApplies({}, Error()), std::move(after)}, live));
  };
  forecast::Forecast changed = test::RootApplies({}, Error());
  changed.kustomizations[root].input = "another";

  EXPECT_EQ(check(test::RootApplies({cluster::NamespaceRef("ns"), test::ConfigMapRef("a")})), "");
  EXPECT_TRUE(Says(check(test::RootApplies({cluster::ControllerRef("ns", "source-controller")})),
                   {"Flux's own manifests", "Deployment ns/source-controller"}));
  EXPECT_TRUE(Says(check(test::RootApplies({}, Error())), {"- Kustomization ns/ns"}));
  EXPECT_EQ(check(changed), "");
}

TEST(TakingOverFromTheRoot, IsAMoveAndIsDrift) {
  forecast::FluxBuild build = test::BuildWith();
  build.is_self_managed = false;
  cluster::Installation installation = test::RunningFlux();
  EXPECT_FALSE(forecast::IsMove(installation, build));
  EXPECT_TRUE(DescribeOwnershipDrift(build, installation.Objects(), false).empty());

  installation.root = test::WithInventory(
      installation.root, {cluster::ControllerRef("ns", cluster::kKustomizeController)});
  EXPECT_TRUE(forecast::IsMove(installation, build));
  EXPECT_EQ(DescribeOwnershipDrift(build, installation.Objects(), false),
            std::vector<std::string>{"Kustomization ns/ns applies Flux's own manifests"});
}

TEST(CheckCloudIdentity, AsksForWhatEachCloudNeeds) {
  constexpr const char* kAzure =
      "azure.workload.identity/client-id: a, azure.workload.identity/tenant-id: b";
  const struct {
    const char* provider;
    std::string annotations;
    Phrases outcome;
    std::string pod_labels;
    const char* source = "";
  } cases[] = {
      {"", ""},
      {"azure", kAzure, {}, "azure.workload.identity/use: 'true'"},
      {"azure", kAzure, {"refused", "identity/use"}},
      {"azure", "", {"refused", "client-id"}, "azure.workload.identity/use: 'true'"},
      {"azure",
       "azure.workload.identity/client-id: a",
       {"tenant-id"},
       "azure.workload.identity/use: 'true'"},
      {"azure", "", {}, "", "spec: {secretRef: {name: a}}"},
      {"aws", "eks.amazonaws.com/role-arn: a"},
      {"aws", "", {"role-arn", "Pod Identity"}},
      {"gcp", "", {"iam.gke.io/gcp-service-account"}},
      {"aws", "", {"refused", "ObjectLevelWorkloadIdentity"}, "", "spec: {serviceAccountName: a}"},
      {"github", "", {"refused", "sync.secret_name"}},
  };
  for (const auto& each : cases) {
    forecast::FluxBuild build = Build(each.source);
    for (Node& object : build.objects) {
      if (cluster::NameOf(object) != cluster::kSourceController) continue;
      object =
          Patched(object, "spec: {template: {spec: {serviceAccountName: s}, metadata: {labels: {" +
                              each.pod_labels + "}}}}");
    }
    build.objects.push_back(test::Stub({"v1", "ServiceAccount", "ns", "s"},
                                       "metadata: {annotations: {" + each.annotations + "}}"));
    EXPECT_TRUE(Says(TextOf(CheckCloudIdentity(build, each.provider)), each.outcome))
        << each.provider;
  }
}

}  // namespace
}  // namespace flux::checks
