#include "internal/checks/cloud_identity.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/manifests/deployment.h"

namespace flux::checks {
namespace {

using document::Node;

constexpr const char* kIncomplete = "The cloud identity is incomplete";

bool HasObjectLevelGate(const Node& controller) {
  return std::ranges::any_of(
      manifests::FlagValues(controller, "--feature-gates"),
      [](std::string_view gates) { return gates.contains("ObjectLevelWorkloadIdentity=true"); });
}

Result<Warnings> CheckAzure(const Node& controller, const Node& annotations) {
  std::vector<std::string> missing;
  if (annotations["azure.workload.identity/client-id"].is_null())
    missing.emplace_back("azure.workload.identity/client-id, in service_account_annotations");
  const Node& labels = controller["spec"]["template"]["metadata"]["labels"];
  if (labels["azure.workload.identity/use"].text() != "true")
    missing.emplace_back("azure.workload.identity/use = \"true\", in pod_labels");
  if (!missing.empty()) {
    return Refuse(kIncomplete,
                  fmt::format("Azure's workload identity needs these in "
                              "controllers[\"source-controller\"]:{}\n\nTo use the node's managed "
                              "identity instead, set provider in sync.source_spec.",
                              Bullets(missing)));
  }
  if (!annotations["azure.workload.identity/tenant-id"].is_null()) return {};
  return Warnings{{kIncomplete,
                   "source-controller's ServiceAccount lacks the annotation "
                   "azure.workload.identity/tenant-id, so Azure will use the cluster's tenant."}};
}

Warnings WarnUnlessAnnotated(const Node& annotations, const char* name,
                             std::string_view otherwise) {
  if (!annotations[name].is_null()) return {};
  return {{kIncomplete,
           fmt::format("source-controller's ServiceAccount lacks the annotation {}. Add it to "
                       "controllers[\"source-controller\"].service_account_annotations, unless {}.",
                       name, otherwise)}};
}

}  // namespace

Result<Warnings> CheckCloudIdentity(const forecast::FluxBuild& build, std::string_view provider) {
  if (provider.empty()) return {};
  const Node& spec = build.source()["spec"];
  const bool has_secret = !spec["secretRef"].is_null();
  if (provider == "github" && !has_secret) {
    return Refuse(
        kIncomplete,
        "With provider = \"github\", sync.secret_name must name the Secret of a GitHub "
        "App, with the keys githubAppID, githubAppInstallationID and githubAppPrivateKey.");
  }
  if (has_secret) return {};

  const std::string& ns = build.namespace_name;
  const Node& controller =
      cluster::FindObject(build.objects, cluster::ControllerRef(ns, cluster::kSourceController));
  if (!spec["serviceAccountName"].is_null()) {
    if (HasObjectLevelGate(controller)) return {};
    return Refuse(kIncomplete,
                  "The source names a ServiceAccount of its own, which needs the feature gate "
                  "ObjectLevelWorkloadIdentity. Turn it on in "
                  "controllers[\"source-controller\"].feature_gates.");
  }
  const Node& annotations = cluster::FindObject(
      build.objects,
      {"v1", "ServiceAccount", ns,
       manifests::PodSpec(controller)["serviceAccountName"].AsString()})["metadata"]["annotations"];
  if (provider == "azure") return CheckAzure(controller, annotations);
  if (provider == "aws")
    return WarnUnlessAnnotated(annotations, "eks.amazonaws.com/role-arn",
                               "EKS Pod Identity or the node's role gives the access");
  return WarnUnlessAnnotated(
      annotations, "iam.gke.io/gcp-service-account",
      "IAM grants the access to the Kubernetes ServiceAccount or to the node");
}

}  // namespace flux::checks
