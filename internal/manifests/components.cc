// gotk-components.yaml. The release's objects are edited directly, one file at a time, which gives
// the bytes that flux gets from kustomize in a fraction of the time and memory.
#include <algorithm>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/render.h"
#include "internal/manifests/settings.h"

namespace flux::manifests {
namespace {

using document::Node;

bool IsClusterScoped(const Node& object) {
  const std::string& kind = KindOf(object);
  return IsCrd(object) || kind == "Namespace" || kind.starts_with("Cluster");
}

// The order of the header and of the objects.
std::vector<std::string> OrderedComponents(const ComponentsOptions& options) {
  std::vector<std::string> ordered(options.components.begin(), options.components.end());
  for (const std::string& extra : options.components_extra) {
    if (!options.components.contains(extra)) ordered.push_back(extra);
  }
  return ordered;
}

Node NamespaceObject(std::string_view name) {
  Node object = Node::Map({{"apiVersion", "v1"}, {"kind", "Namespace"}});
  object.Ensure("metadata") =
      Node::Map({{"name", name},
                 {"labels", Node::Map({{"pod-security.kubernetes.io/warn", "restricted"},
                                       {"pod-security.kubernetes.io/warn-version", "latest"}})}});
  return object;
}

// Suffixes every name with the namespace, so that several installations can share a cluster.
void ScopeRoles(std::vector<Node>& objects, const std::string& namespace_name) {
  std::set<std::pair<std::string, std::string>> renamed;
  const auto add_suffix = [&](Node& name) { name = name.text() + "-" + namespace_name; };
  for (Node& object : objects) {
    renamed.emplace(KindOf(object), NameOf(object));
    add_suffix(object.Ensure({"metadata", "name"}));
  }
  for (Node& object : objects) {
    if (renamed.contains({KindOf(object["roleRef"]), object["roleRef"]["name"].text()})) {
      add_suffix(object.Ensure({"roleRef", "name"}));
    }
    if (Node* subjects = object.Find("subjects")) {
      for (Node& subject : subjects->items()) {
        if (subject["namespace"].text() == "flux-system") {
          subject.Ensure("namespace") = namespace_name;
        }
      }
    }
  }
}

void SetRegistry(Node& deployment, std::string_view registry) {
  const std::string_view component = ControllerOf(deployment);
  Node& image = Manager(deployment).Ensure("image");
  const size_t slash = image.text().rfind(fmt::format("/{}", component));
  if (!registry.empty() && slash != std::string::npos) {
    image = std::string(registry) + image.text().substr(slash);
  }
}

class Renderer {
 public:
  Renderer(const release::Release& release, const ComponentsOptions& options, ParsedFiles* parsed)
      : release_(release),
        parsed_(parsed),
        options_(options),
        ordered_(OrderedComponents(options)),
        components_(ordered_.begin(), ordered_.end()),
        text_(fmt::format("---\n{}\n# Flux Version: {}\n# Components: {}\n", kGeneratedWarning,
                          release.version.ToString(), Join(ordered_, ","))) {}

  Result<std::string> FromRelease() && {
    TRY(ValidateSettings(options_, components_));
    Install({NamespaceObject(options_.namespace_name)});
    if (options_.network_policy) Install(TRY(Load("policies")));
    std::vector<Node> roles = TRY(Load("rbac"));
    ScopeRoles(roles, options_.namespace_name);
    Install(std::move(roles));
    for (const std::string& component : ordered_) Install(TRY(LoadComponent(component)));
    return std::move(text_);
  }

  Result<std::string> FromOverlay(std::vector<Node> objects) && {
    components_.clear();
    for (const Node& object : objects) {
      if (ControllerOf(object).empty()) continue;
      if (object["metadata"]["namespace"].text() != options_.namespace_name) {
        return Fail(ErrorCode::kInvalid,
                    "the overlay in manifests_path builds {}, but the namespace attribute is {}. "
                    "Use the same namespace in both",
                    Describe(object), Quote(options_.namespace_name));
      }
      components_.emplace(ControllerOf(object));
    }
    if (components_.empty()) {
      return Fail(ErrorCode::kInvalid, "the overlay in manifests_path builds no Flux controller");
    }
    TRY(ValidateSettings(options_, components_));
    if (!options_.network_policy) {
      std::erase_if(objects, [](const Node& object) { return KindOf(object) == "NetworkPolicy"; });
    }
    Write(std::move(objects));
    return std::move(text_);
  }

 private:
  Result<std::vector<Node>> Load(std::string_view stem) const {
    const std::string name = fmt::format("{}.yaml", stem);
    const std::string attempt = "reading the manifests of Flux " + release_.version.ToString();
    const std::string text =
        TRY(While(attempt, release_.files->Read(JoinPath(release_.directory, name))));
    return While(attempt,
                 parsed_ != nullptr ? parsed_->Parse(text, name) : document::ParseYaml(text, name));
  }

  Result<std::vector<Node>> LoadComponent(const std::string& component) const {
    const auto runs_it = [&](const Node& object) { return ControllerOf(object) == component; };
    Result<std::vector<Node>> objects = Load(component);
    if (FailedWith(objects, ErrorCode::kNotFound) ||
        (objects && std::ranges::none_of(*objects, runs_it))) {
      return Fail(ErrorCode::kInvalid, "Flux {} has no component {}{}", release_.version.ToString(),
                  Quote(component), component == "source-watcher" ? ", which came in v2.7.0" : "");
    }
    return objects;
  }

  // What every object of a release needs, and an overlay has done for itself.
  void Install(std::vector<Node> objects) {
    for (Node& object : objects) {
      Label(object.Ensure("metadata"));
      if (!IsClusterScoped(object)) {
        object.Ensure({"metadata", "namespace"}) = options_.namespace_name;
      }
      const std::string_view component = ControllerOf(object);
      if (component.empty()) continue;
      Label(object.Ensure({"spec", "template", "metadata"}));
      PodSpec(object).Ensure({"nodeSelector", "kubernetes.io/os"}) = "linux";
      if (components_.contains("source-watcher") &&
          (component == "kustomize-controller" || component == "helm-controller")) {
        AppendArgument(object, "--feature-gates=ExternalArtifact=true");
      }
    }
    Write(std::move(objects));
  }

  void Label(Node& metadata) const {
    Node& labels = metadata.Ensure("labels");
    labels.Ensure("app.kubernetes.io/instance") = options_.namespace_name;
    labels.Ensure("app.kubernetes.io/part-of") = "flux";
    labels.Ensure(kVersionLabel) = release_.version.ToString();
  }

  template <typename T>
  bool Applies(T ComponentsOptions::* option) const {
    return !release_.is_overlay || options_.*option != defaults_.*option;
  }

  void Configure(Node& deployment) const {
    if (Applies(&ComponentsOptions::registry)) SetRegistry(deployment, options_.registry);
    if (Applies(&ComponentsOptions::log_level)) {
      ReplaceFlag(deployment, "--log-level", options_.log_level);
    }
    if (Applies(&ComponentsOptions::watch_all_namespaces)) {
      ReplaceFlag(deployment, "--watch-all-namespaces",
                  options_.watch_all_namespaces ? "true" : "false");
    }
    if (Applies(&ComponentsOptions::cluster_domain)) {
      ReplaceFlag(deployment, "--events-addr",
                  components_.contains("notification-controller")
                      ? fmt::format("http://{}/", ServiceHost("notification-controller"))
                      : "");
      ReplaceFlag(deployment, "--storage-adv-addr", ServiceHost(NameOf(deployment)));
    }
    if (!options_.image_pull_secret.empty()) {
      PutNamed(PodSpec(deployment).Ensure("imagePullSecrets"),
               Node::Map({{"name", options_.image_pull_secret}}));
    }
    for (const std::string& key : options_.toleration_keys) {
      Node& tolerations = PodSpec(deployment).Ensure("tolerations");
      Node toleration = Node::Map({{"key", key}, {"operator", "Exists"}});
      if (std::ranges::count(tolerations.items(), toleration) == 0) {
        tolerations.Append(std::move(toleration));
      }
    }
  }

  std::string ServiceHost(std::string_view service) const {
    return fmt::format("{}.$(RUNTIME_NAMESPACE).svc.{}.", service, options_.cluster_domain);
  }

  void Write(std::vector<Node> objects) {
    for (Node& object : objects) {
      if (!ControllerOf(object).empty()) Configure(object);
    }
    ApplySettings(options_, objects);
    for (const Node& object : objects) {
      text_.append(std::exchange(separator_, "---\n")).append(document::ToYaml(object));
    }
  }

  const release::Release& release_;
  ParsedFiles* const parsed_;
  const ComponentsOptions& options_;
  const ComponentsOptions defaults_;
  const std::vector<std::string> ordered_;
  StringSet components_;  // those really being installed
  std::string text_;
  std::string_view separator_;
};

}  // namespace

Result<std::string> RenderComponents(const release::Release& release,
                                     const ComponentsOptions& options,
                                     const OverlayBuilder& build_overlay, ParsedFiles* parsed) {
  if (!release.is_overlay) return Renderer(release, options, parsed).FromRelease();
  if (!build_overlay) {
    return Fail(ErrorCode::kInvalid,
                "manifests_path is a kustomize overlay, which this operation cannot build");
  }
  std::vector<Node> objects = TRY(While("building the overlay in manifests_path",
                                        build_overlay(*release.files, release.directory)));
  return Renderer(release, options, parsed).FromOverlay(std::move(objects));
}

}  // namespace flux::manifests
