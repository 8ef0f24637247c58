#include "internal/kustomize/merge_keys.h"

#include "internal/base/strings.h"
#include "internal/kustomize/resource_id.h"

namespace flux::kustomize {
namespace {

// The API of Kubernetes 1.21, which is what kustomize knows: autoscaling/v2, for one, merges as a
// custom resource does. Each kind follows its versions. All have `metadata` as well.
constexpr std::string_view kTable = R"(
parts:
- &byName [[name]]
- &metadata {finalizers: [[]], ownerReferences: [[uid]]}
- &process {env: *byName, volumeMounts: [[mountPath]], volumeDevices: [[devicePath]]}
- &containers [[name], {<<: *process, ports: [[containerPort, protocol]]}]
- &pod
  containers: *containers
  initContainers: *containers
  ephemeralContainers: [[name], *process]
  hostAliases: [[ip]]
  imagePullSecrets: *byName
  topologySpreadConstraints: [[topologyKey, whenUnsatisfiable]]
  volumes: [[name], {ephemeral: {volumeClaimTemplate: {metadata: *metadata}}}]
- &template {template: {metadata: *metadata, spec: *pod}}
- &conditions {conditions: [[type]]}
- &status {status: *conditions}
- &workload {spec: *template, status: *conditions}
common: {metadata: *metadata}
groups:
  "":
    v1 Binding ConfigMap Endpoints Event LimitRange PersistentVolume ResourceQuota Secret: {}
    v1 ComponentStatus: *conditions
    v1 Namespace PersistentVolumeClaim: *status
    v1 Node: {spec: {podCIDRs: [[]]}, status: {<<: *conditions, addresses: [[type]]}}
    v1 Pod: {spec: *pod, status: {<<: *conditions, podIPs: [[ip]]}}
    v1 PodTemplate: *template
    v1 ReplicationController: *workload
    v1 Service: {spec: {ports: [[port, protocol]]}, status: *conditions}
    v1 ServiceAccount: {secrets: *byName}
  admissionregistration.k8s.io:
    v1 v1beta1 MutatingWebhookConfiguration ValidatingWebhookConfiguration: {webhooks: *byName}
  apiextensions.k8s.io: {v1 v1beta1 CustomResourceDefinition: {}}
  apiregistration.k8s.io: {v1 v1beta1 APIService: *status}
  apps: {v1 DaemonSet Deployment ReplicaSet StatefulSet: *workload, v1 ControllerRevision: {}}
  authentication.k8s.io: {v1 v1beta1 TokenReview: {}, v1 TokenRequest: {}}
  authorization.k8s.io:
    v1 v1beta1 LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview: {}
  autoscaling: {v1 v2beta1 v2beta2 HorizontalPodAutoscaler: {}, v1 Scale: {}}
  batch:
    v1 Job: *workload
    v1 v1beta1 CronJob: {spec: {jobTemplate: {metadata: *metadata, spec: *template}}}
  certificates.k8s.io: {v1 v1beta1 CertificateSigningRequest: {}}
  coordination.k8s.io: {v1 v1beta1 Lease: {}}
  discovery.k8s.io: {v1 v1beta1 EndpointSlice: {}}
  events.k8s.io: {v1 v1beta1 Event: {}}
  extensions: {v1beta1 Ingress: {}}
  flowcontrol.apiserver.k8s.io: {v1beta1 FlowSchema PriorityLevelConfiguration: {}}
  networking.k8s.io: {v1 v1beta1 Ingress IngressClass: {}, v1 NetworkPolicy: {}}
  node.k8s.io: {v1 v1beta1 RuntimeClass: {}}
  policy: {v1 v1beta1 PodDisruptionBudget: *status, v1beta1 Eviction PodSecurityPolicy: {}}
  rbac.authorization.k8s.io: {v1 v1beta1 ClusterRole ClusterRoleBinding Role RoleBinding: {}}
  scheduling.k8s.io: {v1 v1beta1 PriorityClass: {}}
  storage.k8s.io:
    v1 v1beta1 CSIDriver StorageClass VolumeAttachment: {}
    v1 v1beta1 CSINode: {spec: {drivers: *byName}}
    v1beta1 CSIStorageCapacity: {}
)";

// By group, version and kind.
Node MakeIndex() {
  const Node table = ParseTable(kTable);
  Node index;
  for (const auto& [group, types] : table["groups"].members()) {
    for (const auto& [names, lists] : types.members()) {
      std::vector<std::string_view> versions;
      for (const std::string_view name : Split(names, ' ')) {
        if (name.starts_with('v')) {
          versions.push_back(name);
          continue;
        }
        for (const std::string_view version : versions) {
          Node& tree = index.Ensure({group, version, name}) = lists;
          tree.Ensure("metadata") = table["common"]["metadata"];
        }
      }
    }
  }
  return index;
}

}  // namespace

const Node& MergeKeysOf(const Node& object) {
  static const Node kIndex = MakeIndex();
  const Gvk gvk = Gvk::FromObject(object);
  return kIndex[gvk.group][gvk.version][gvk.kind];
}

}  // namespace flux::kustomize
