// Where the built-in transformers work unless `configurations` says more. The gaps and oddities are
// kustomize's, and must stay: Flux builds with them.
#include <utility>

#include "internal/base/strings.h"
#include "internal/kustomize/field_config.h"

namespace flux::kustomize {
namespace {

// "Kind", "group/Kind" or "group/version/Kind". "*" is any kind.
Gvk ParseKind(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, '/');
  return {std::string(parts.size() > 1 ? parts[0] : ""),
          std::string(parts.size() > 2 ? parts[1] : ""),
          std::string(text == "*" ? "" : parts.back())};
}

// "a/{b,c}/{d,e}" is four paths.
std::vector<std::string> ExpandBraces(std::string_view pattern) {
  const auto open = Cut(pattern, "{");
  if (!open) return {std::string(pattern)};
  const auto [choices, rest] = *Cut(open->second, "}");
  std::vector<std::string> paths;
  for (const std::string_view choice : Split(choices, ',')) {
    for (const std::string& tail : ExpandBraces(rest)) {
      paths.push_back(fmt::format("{}{}{}", open->first, choice, tail));
    }
  }
  return paths;
}

std::string_view PodSpecPath(std::string_view kind) {
  if (kind == "Pod") return "spec";
  if (kind == "PodTemplate") return "template/spec";
  return kind == "CronJob" ? "spec/jobTemplate/spec/template/spec" : "spec/template/spec";
}

// `rules` maps kinds to paths, each separated by spaces. In a path, POD is the kind's pod spec, and
// a leading plus means `create`.
FieldSpecs Expand(const Node& rules) {
  FieldSpecs specs;
  for (const auto& [kinds, patterns] : rules.members()) {
    for (const std::string_view kind : Split(kinds, ' ')) {
      const Gvk gvk = ParseKind(kind);
      for (std::string_view pattern : Split(patterns.text(), ' ')) {
        const bool create = ConsumePrefix(pattern, "+");
        for (std::string& path : ExpandBraces(ReplaceAll(pattern, "POD", PodSpecPath(gvk.kind)))) {
          specs.push_back({gvk, std::move(path), create});
        }
      }
    }
  }
  return specs;
}

constexpr std::string_view kFields = R"(
namePrefix: {"*": metadata/name}
nameSuffix: {"*": metadata/name}
namespace:
  Namespace: +metadata/name
  apiregistration.k8s.io/APIService: +spec/service/namespace
  apiextensions.k8s.io/CustomResourceDefinition: spec/conversion/webhook/clientConfig/service/namespace
replicas:
  Deployment ReplicaSet ReplicationController StatefulSet: +spec/replicas
images:
  "*": +{spec,spec/template/spec}/{containers[]/image,initContainers[]/image,volumes[]/image/reference}
commonAnnotations:
  "*": +metadata/annotations
  DaemonSet Deployment ReplicaSet StatefulSet batch/Job /v1/ReplicationController:
    +spec/template/metadata/annotations
  batch/CronJob: +spec/{jobTemplate,jobTemplate/spec/template}/metadata/annotations
templateLabels: &templates
  "*": +metadata/labels
  DaemonSet Deployment ReplicaSet batch/Job /v1/ReplicationController: +spec/template/metadata/labels
  apps/StatefulSet: +spec/{template,volumeClaimTemplates[]}/metadata/labels
  batch/CronJob: +spec/{jobTemplate,jobTemplate/spec/template}/metadata/labels
commonLabels:
  <<: *templates
  /v1/Service /v1/ReplicationController: +spec/selector
  DaemonSet Deployment ReplicaSet apps/StatefulSet: +spec/selector/matchLabels
  batch/Job policy/PodDisruptionBudget: spec/selector/matchLabels
  batch/CronJob:
    +spec/{jobTemplate,jobTemplate/spec/template}/metadata/labels
    spec/jobTemplate/spec/selector/matchLabels
  networking.k8s.io/NetworkPolicy: spec/{,ingress/from/,egress/to/}podSelector/matchLabels
  apps/Deployment apps/StatefulSet:
    POD/topologySpreadConstraints/labelSelector/matchLabels
    POD/affinity/pod{,Anti}Affinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels
    POD/affinity/pod{,Anti}Affinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels
varReference:
  "*": metadata/{labels,annotations}
  CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet:
    POD/{containers,initContainers}/{args,command,env/value,volumeMounts/mountPath}
  DaemonSet Deployment Job Pod ReplicaSet: POD/volumes/nfs/server
  CronJob: spec/jobTemplate/spec/template/volumes/nfs/server
  StatefulSet: spec/volumeClaimTemplates/spec/nfs/server
  PersistentVolume: spec/nfs/server
  Deployment: spec/template/metadata/annotations
  Ingress: spec/{rules/host,tls/hosts,tls/secretName}
  Service: spec/ports/{port,targetPort}
)";

// By the kind that is named.
constexpr std::string_view kNameReferences = R"(
Deployment: &scaled {HorizontalPodAutoscaler: spec/scaleTargetRef/name}
ReplicaSet: *scaled
ReplicationController: *scaled
StatefulSet: *scaled
/v1/ConfigMap:
  CronJob DaemonSet Deployment Job /v1/Pod PodTemplate ReplicaSet StatefulSet:
    POD/volumes/{,projected/sources/}configMap/name
    POD/{containers,initContainers}/{env/valueFrom/configMapKeyRef,envFrom/configMapRef}/name
  Role ClusterRole: rules/resourceNames
  Node: spec/configSource/configMap
  Ingress: metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap
/v1/Secret:
  CronJob DaemonSet Deployment Job /v1/Pod PodTemplate ReplicaSet StatefulSet:
    POD/{imagePullSecrets/name,volumes/secret/secretName,volumes/projected/sources/secret/name}
    POD/{containers,initContainers}/{env/valueFrom/secretKeyRef,envFrom/secretRef}/name
  serving.knative.dev/v1/Service: POD/containers/env/valueFrom/secretKeyRef/name
  Role ClusterRole: rules/resourceNames
  ServiceAccount: imagePullSecrets/name
  StorageClass: parameters/{secretName,adminSecretName,userSecretName,secretRef}
  PersistentVolume: spec/azureFile/secretName
  Ingress:
    spec/tls/secretName
    metadata/annotations/{,nginx.}ingress.kubernetes.io\/auth-secret
    metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret
/v1/Service:
  apps/StatefulSet: spec/serviceName
  Ingress: spec/{,rules/http/paths/}backend/serviceName spec/{defaultBackend,rules/http/paths/backend}/service/name
  apiregistration.k8s.io/APIService: spec/service/name
  admissionregistration.k8s.io/MutatingWebhookConfiguration: webhooks/clientConfig/service
  admissionregistration.k8s.io/ValidatingWebhookConfiguration: webhooks/clientConfig/service
rbac.authorization.k8s.io/Role:
  rbac.authorization.k8s.io/RoleBinding: roleRef/name
rbac.authorization.k8s.io/ClusterRole:
  rbac.authorization.k8s.io/RoleBinding rbac.authorization.k8s.io/ClusterRoleBinding: roleRef/name
/v1/ServiceAccount:
  rbac.authorization.k8s.io/RoleBinding rbac.authorization.k8s.io/ClusterRoleBinding: subjects
  CronJob DaemonSet Deployment Job Pod ReplicationController StatefulSet: POD/serviceAccountName
/v1/PersistentVolumeClaim:
  CronJob DaemonSet Deployment Job Pod ReplicationController StatefulSet:
    POD/volumes/persistentVolumeClaim/claimName
scheduling.k8s.io/v1/PriorityClass:
  CronJob DaemonSet Deployment Job Pod ReplicationController StatefulSet: POD/priorityClassName
/v1/PersistentVolume:
  PersistentVolumeClaim: spec/volumeName
  ClusterRole: rules/resourceNames
storage.k8s.io/v1/StorageClass:
  PersistentVolume PersistentVolumeClaim: spec/storageClassName
  StatefulSet: spec/volumeClaimTemplates/spec/storageClassName
admissionregistration.k8s.io/ValidatingAdmissionPolicy:
  admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding: spec/policyName
)";

FieldConfig MakeDefaults() {
  FieldConfig config;
  const Node fields = ParseTable(kFields);
  for (const auto& [key, rules] : fields.members()) config.specs[key] = Expand(rules);
  const Node references = ParseTable(kNameReferences);
  for (const auto& [kind, rules] : references.members()) {
    config.name_references.push_back({ParseKind(kind), Expand(rules)});
  }
  config.Sort();
  return config;
}

}  // namespace

const SharedFieldConfig& DefaultFieldConfig() {
  static const SharedFieldConfig kDefaults = std::make_shared<const FieldConfig>(MakeDefaults());
  return kDefaults;
}

}  // namespace flux::kustomize
