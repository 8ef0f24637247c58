#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/objects.h"
#include "internal/manifests/recover.h"
#include "internal/manifests/secrets.h"
#include "tests/unit/manifests/fixtures.h"

namespace flux::manifests {
namespace {

using document::ToJson;

// Those after the ones that every release has.
std::string AddedArguments(std::vector<Node>& objects, std::string_view name) {
  std::vector<std::string> added;
  for (const Node& argument : Manager(Find(objects, "Deployment", name))["args"].items()) {
    added.push_back(argument.text());
    if (added.back() == "--enable-leader-election") added.clear();
  }
  std::erase_if(added, [](const std::string& text) { return text.starts_with("--storage-"); });
  return Join(added, " ");
}

ComponentsOptions UnusualOptions() {
  return {.namespace_name = "123",
          .components = {"source-controller", "kustomize-controller"},
          .components_extra = {"image-reflector-controller"},
          .cluster_domain = "corp.example",
          .registry = "mirror.example:5000/a/b",
          .image_pull_secret = "true",
          .log_level = "debug",
          .network_policy = false,
          .watch_all_namespaces = false,
          .toleration_keys = {"a\"\n- b: c", "null"},
          .multitenant = true,
          .shards = {"1", "west"}};
}

TEST(Components, UsersTextStaysText) {
  std::vector<Node> objects = Installed(UnusualOptions());
  const Node& deployment = Find(objects, "Deployment", "source-controller");
  EXPECT_EQ(deployment["metadata"]["namespace"], Node("123"));
  EXPECT_EQ(ToJson(PodSpec(deployment)["imagePullSecrets"]), R"([{"name":"true"}])");
  EXPECT_EQ(ToJson(PodSpec(deployment)["tolerations"]),
            R"([{"key":"a\"\n- b: c","operator":"Exists"},{"key":"null","operator":"Exists"}])");
}

TEST(Components, MultitenantLocksDownTheControllersThatActForTenants) {
  std::vector<Node> objects =
      Installed({.components_extra = {"image-reflector-controller"}, .multitenant = true});
  EXPECT_EQ(AddedArguments(objects, "source-controller"), "");
  EXPECT_EQ(
      AddedArguments(objects, "kustomize-controller"),
      "--no-cross-namespace-refs=true --no-remote-bases=true --default-service-account=default");
  EXPECT_EQ(AddedArguments(objects, "helm-controller"),
            "--no-cross-namespace-refs=true --default-service-account=default");
  for (const char* name : {"notification-controller", "image-reflector-controller"}) {
    EXPECT_EQ(AddedArguments(objects, name), "--no-cross-namespace-refs=true");
  }
}

TEST(Components, EachShardHasItsOwnControllersAndAddress) {
  std::vector<Node> objects = Installed({.cluster_domain = "k8s", .shards = {"a"}});
  EXPECT_EQ(objects.size(), Installed({}).size() + 4);
  for (const std::string name : {"source-controller", "kustomize-controller", "helm-controller"}) {
    EXPECT_EQ(AddedArguments(objects, name), "--watch-label-selector=!sharding.fluxcd.io/key");
    EXPECT_EQ(AddedArguments(objects, name + "-a"),
              "--watch-label-selector=sharding.fluxcd.io/key=a");
    const Node& spec = Find(objects, "Deployment", name + "-a")["spec"];
    EXPECT_EQ(spec["selector"]["matchLabels"]["app"].text(), name + "-a");
    EXPECT_EQ(spec["template"]["metadata"]["labels"]["app"].text(), name + "-a");
    EXPECT_EQ(spec["template"]["spec"]["serviceAccountName"].text(), name);
  }
  EXPECT_EQ(FlagValue(Find(objects, "Deployment", "source-controller-a"), "--storage-adv-addr"),
            "source-controller-a.$(RUNTIME_NAMESPACE).svc.k8s.");
  EXPECT_EQ(ToJson(Find(objects, "Service", "source-controller-a")["spec"]["selector"]),
            R"({"app":"source-controller-a"})");
}

TEST(Components, TheMoreSpecificControllerSettingWins) {
  ComponentsOptions options{.shards = {"a"}};
  options.controllers["all"] = {.concurrent = 8, .args = {"--x"}, .limits = {{"memory", "2Gi"}}};
  options.controllers["helm-controller"] = {
      .concurrent = 20,
      .feature_gates = {{"OOMWatch", true}, {"DetectDrift", false}},
      .args = {"--y"},
      .env = {{"GOMEMLIMIT", "100"}, {"NEW", "no"}},
      .requests = {{"cpu", "1"}},
      .node_selector = {{"pool", "system"}},
      .service_account_annotations = {{"role", "helm"}}};
  options.controllers["helm-controller-a"] = {.concurrent = 2};
  std::vector<Node> objects = Installed(options);

  const std::string rest = " --feature-gates=DetectDrift=false,OOMWatch=true --x --y";
  EXPECT_EQ(AddedArguments(objects, "notification-controller"), "--concurrent=8 --x");
  EXPECT_TRUE(AddedArguments(objects, "helm-controller").ends_with("--concurrent=20" + rest));
  EXPECT_TRUE(AddedArguments(objects, "helm-controller-a").ends_with("--concurrent=2" + rest));
  const Node& helm = Find(objects, "Deployment", "helm-controller");
  EXPECT_EQ(Manager(helm)["resources"],
            Yaml("{limits: {cpu: 1000m, memory: 2Gi}, requests: {cpu: '1', memory: 64Mi}}"));
  EXPECT_TRUE(
      ToJson(Manager(helm)["env"])
          .ends_with(R"({"name":"GOMEMLIMIT","value":"100"},{"name":"NEW","value":"no"}])"));
  EXPECT_EQ(PodSpec(helm)["nodeSelector"], Yaml("{kubernetes.io/os: linux, pool: system}"));
  EXPECT_EQ(Find(objects, "ServiceAccount", "helm-controller")["metadata"]["annotations"],
            Yaml("role: helm"));
  EXPECT_TRUE(
      Find(objects, "ServiceAccount", "source-controller")["metadata"]["annotations"].is_null());
}

TEST(Components, AnImageIsATagADigestOrBoth) {
  for (const auto& [version, ending] : {std::pair("v9-fips", ":5000/flux/helm-controller:v9-fips"),
                                        {"v9@sha256:ab", "/helm-controller:v9@sha256:ab"},
                                        {"sha256:ab", "@sha256:ab"}}) {
    ComponentsOptions options{.registry = "registry.test:5000/flux"};
    options.controllers["helm-controller"].image = version;
    std::vector<Node> objects = Installed(options);
    const std::string& image =
        Manager(Find(objects, "Deployment", "helm-controller"))["image"].text();
    EXPECT_TRUE(image.starts_with("registry.test:5000/flux/helm-controller:v")) << image;
    EXPECT_TRUE(image.ends_with(ending)) << image;
  }
}

TEST(Components, RefusesOneDigestForAllAndTheSelectorsLabel) {
  const auto render = [](ControllerSettings settings) {
    return RenderComponents(ReleaseOf("v2.8.8"), {.controllers = {{"all", std::move(settings)}}});
  };
  EXPECT_TRUE(Fails(render({.image = "sha256:ab"}), ErrorCode::kInvalid, "cannot have a digest"));
  EXPECT_TRUE(Fails(render({.pod_labels = {{"app", "a"}}}), ErrorCode::kInvalid, "selects its"));
}

TEST(Components, RenderingsShareTheParsedReleaseAndDoNotAlterIt) {
  ParsedFiles parsed;
  for (const char* name : {"one", "two"}) {
    const release::Release release = ReleaseOf("v2.8.8");
    const ComponentsOptions options{.namespace_name = name};
    EXPECT_EQ(Must(RenderComponents(release, options, {}, &parsed)),
              Must(RenderComponents(release, options)));
    EXPECT_EQ(parsed.size(), options.components.size() + 2);  // with the roles and the policies
  }
}

TEST(Components, EmptySettingsChangeNoByte) {
  const release::Release release = ReleaseOf("v2.8.8");
  EXPECT_EQ(Must(RenderComponents(release, {.controllers = {{"all", {}}}})),
            Must(RenderComponents(release, {})));
}

TEST(Components, RefusesSettingsThatCannotWork) {
  const std::vector<std::pair<ComponentsOptions, std::string>> cases = {
      {{.components_extra = {"rbac"}}, "no component \"rbac\""},
      {{.controllers = {{"source-watcher", {}}}}, "not being installed"},
      {{.controllers = {{"all", {.concurrent = 0}}}}, "at least 1"},
      {{.controllers = {{"all", {.feature_gates = {{"A=true,B", true}}}}}}, "not a gate's name"},
      {{.controllers = {{"helm-controller-a", {.service_account_annotations = {{"a", "b"}}}}},
        .shards = {"a"}},
       "Set them on the controller"},
      {{.shards = {"West"}}, "shard name"},
      {{.shards = {std::string(43, 'a')}}, "at most 42"},
  };
  for (const auto& [options, words] : cases) {
    EXPECT_TRUE(Fails(RenderComponents(ReleaseOf("v2.8.8"), options), ErrorCode::kInvalid, words));
  }
}

TEST(Components, OverlayKeepsItsOwnChoicesUnlessAnOptionIsSet) {
  release::Release overlay = ReleaseOf("v2.8.8");
  const ComponentsOptions chosen{.registry = "overlay.example", .log_level = "debug"};
  const std::string built = Must(RenderComponents(overlay, chosen));
  const std::string moved =
      Must(RenderComponents(overlay, {.registry = "mirror.example", .log_level = "debug"}));
  overlay.is_overlay = true;
  const auto build = [&](const FileView&, std::string_view) { return Parse(built); };

  EXPECT_EQ(Must(RenderComponents(overlay, {}, build)), built);
  EXPECT_EQ(Must(RenderComponents(overlay, {.registry = "mirror.example"}, build)), moved);
  EXPECT_TRUE(Fails(RenderComponents(overlay, {.namespace_name = "other"}, build),
                    ErrorCode::kInvalid, "Use the same namespace in both"));
}

TEST(Sync, IsWhatFluxWrites) {
  EXPECT_EQ(Must(RenderSync({.url = "ssh://git@example.com/fleet",
                             .branch = "1.0",
                             .path = "./clusters/a/",
                             .secret_name = "key",
                             .interval = std::chrono::hours(1),
                             .recurse_submodules = true})),
            R"(# This manifest was generated by flux. DO NOT EDIT.
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 1h0m0s
  recurseSubmodules: true
  ref:
    branch: "1.0"
  secretRef:
    name: key
  url: ssh://git@example.com/fleet
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 10m0s
  path: ./clusters/a/
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
)");
}

TEST(Sync, SpecsAreMergedAndARefReplacesTheWholeRef) {
  const std::vector<Node> objects =
      Parse(Must(RenderSync({.url = "u",
                             .secret_name = "",
                             .provider = "github",
                             .multitenant = true,
                             .source_spec = Yaml("ref: {tag: v1, commit: null}"),
                             .kustomization_spec = Yaml("{path: null, sourceRef: {name: m}}")})));
  EXPECT_EQ(objects[0]["spec"], Yaml("{interval: 1m0s, url: u, provider: github, ref: {tag: v1}}"));
  EXPECT_EQ(objects[1]["spec"],
            Yaml("{interval: 10m0s, prune: true, serviceAccountName: kustomize-controller,"
                 " sourceRef: {kind: GitRepository, name: m}}"));
  EXPECT_TRUE(Fails(RenderSync({.kustomization_spec = "wait: true"}), ErrorCode::kInvalid,
                    "kustomization_spec must be an object"));
}

TEST(Paths, AreCleanAndStayInTheRepository) {
  EXPECT_EQ(Must(PathsFor("./a//b/", "ns")).sync, "a/b/ns/gotk-sync.yaml");
  EXPECT_EQ(Must(PathsFor("", "ns")).kustomization, "ns/kustomization.yaml");
  EXPECT_TRUE(Fails(PathsFor("a/../..", "ns"), ErrorCode::kInvalid, "outside the repository"));
}

std::string Decoded(const Node& secret) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : secret["data"].members()) {
    entries.push_back(key + "=" + Must(Base64Decode(value.text())));
  }
  return Join(entries, " ");
}

TEST(Secrets, HoldOnlyTheKeysOfTheirKind) {
  const std::vector<std::pair<SourceCredentials, std::string>> cases = {
      {{.username = "u", .password = Secret("p"), .ca_pem = "c"}, "username=u password=p ca.crt=c"},
      {{.username = "u"}, ""},
      {{.bearer_token = Secret("t")}, "bearerToken=t"},
      {{.username = "git",
        .password = Secret("p"),
        .identity = Secret("i"),
        .identity_pub = "k",
        .known_hosts = "h"},
       "password=p identity=i identity.pub=k known_hosts=h"},
      {{.github_app_id = "1",
        .github_app_installation_id = "2",
        .github_app_private_key = Secret("k"),
        .github_app_base_url = "b"},
       "githubAppID=1 githubAppInstallationID=2 githubAppPrivateKey=k githubAppBaseURL=b"},
  };
  for (const auto& [credentials, expected] : cases) {
    EXPECT_EQ(Decoded(SourceSecret("s", "ns", credentials)), expected);
  }
}

TEST(Secrets, PullSecretSplitsAtTheFirstColon) {
  const Node secret = Must(PullSecret("s", "ns", "r.example/flux", Secret("u:p:&")));
  EXPECT_EQ(secret["type"].text(), "kubernetes.io/dockerconfigjson");
  EXPECT_EQ(Decoded(secret), R"(.dockerconfigjson={"auths":{"r.example/flux":)"
                             R"({"username":"u","password":"p:\u0026","auth":"dTpwOiY="}}})");
  EXPECT_TRUE(Fails(PullSecret("s", "ns", "r", Secret("token")), ErrorCode::kInvalid, "user:pass"));
}

void ExpectRoundTrip(std::string_view version) {
  for (const ComponentsOptions& options : {ComponentsOptions(), UnusualOptions()}) {
    const std::string text = Must(RenderComponents(ReleaseOf(version), options));
    const std::string from_windows = "\xEF\xBB\xBF" + ReplaceAll(text, "\n", "\r\n");
    const RecoveredComponents recovered = Must(RecoverComponents(from_windows));
    EXPECT_TRUE(recovered.options == options) << version;
    EXPECT_EQ(recovered.version.value().ToString(), version);
  }
}

TEST(Recover, GivesBackTheOptions) { ExpectRoundTrip("v2.8.8"); }

TEST_F(WithReleases, OptionsAreRecoveredFromEveryRelease) {
  for (const char* version : {"v2.2.3", "v2.6.4", "v2.7.0", "v2.9.3"}) ExpectRoundTrip(version);
}

TEST(Recover, ImagesOutweighALabelThatCannotBeRight) {
  const std::string text = Must(RenderComponents(ReleaseOf("v2.8.8"), {}));
  for (const auto& [label, expected] :
       StringMap{{"latest", "v2.8.8"}, {"v2.2.3", "v2.8.8"}, {"v2.8.9", "v2.8.9"}}) {
    const std::string relabelled = ReplaceAll(text, "v2.8.8", label);
    EXPECT_EQ(Must(RecoverComponents(relabelled)).version.value().ToString(), expected);
  }
  EXPECT_TRUE(Fails(RecoverComponents("kind: Deployment"), ErrorCode::kNotFound, "no Flux"));
}

TEST(Recover, GivesBackTheSyncOptionsWithoutServerDefaults) {
  const SyncOptions plain{.url = "https://example.com/a", .branch = "dev", .path = "a/b/"};
  const SyncOptions rich{.namespace_name = "ns",
                         .url = "https://example.com/a",
                         .secret_name = "",
                         .interval = std::chrono::seconds(90),
                         .recurse_submodules = true,
                         .provider = "github",
                         .multitenant = true,
                         .source_spec = Yaml("{ref: {semver: 1.x}, ignore: x}"),
                         .kustomization_spec = Yaml("{prune: false, sourceRef: {namespace: o}}")};
  for (const SyncOptions& options : {plain, rich}) {
    const std::string text = Must(RenderSync(options));
    EXPECT_TRUE(Must(RecoverSync(text)) == options) << text;
    std::vector<Node> live = Parse(text);
    for (Node& object : live) object.Ensure({"metadata", "uid"}) = "1";
    live[0].Ensure({"spec", "timeout"}) = "60s";
    live[1].Ensure({"spec", "force"}) = false;
    EXPECT_TRUE(Must(RecoverSync(live)) == options) << text;
  }
  EXPECT_TRUE(Fails(RecoverSync(""), ErrorCode::kNotFound, "expected one GitRepository"));
}

TEST(Objects, ImagesComeFromEveryKindOfWorkload) {
  EXPECT_EQ(Join(Images(Parse(R"(
spec: {containers: [{image: b}], initContainers: [{image: a}]}
---
spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: c}, {image: a}]}}}}}
---
spec: {image: not-a-container})")),
                 " "),
            "a b c");
}

TEST(Objects, DirectivesAreLabelsOrAnnotationsInAnyCase) {
  const std::vector<std::pair<std::string, Directives>> cases = {
      {"ssa: Merge", {}},
      {"ssa: ifnotpresent", {.if_not_present = true}},
      {"ssa: Ignore", {.skip = true, .prune = false}},
      {"reconcile: Disabled", {.skip = true, .prune = false}},
      {"prune: disabled", {.prune = false}},
  };
  for (const auto& [mark, expected] : cases) {
    for (const char* place : {"labels", "annotations"}) {
      const std::string object =
          fmt::format("metadata: {{{}: {{kustomize.toolkit.fluxcd.io/{}}}}}", place, mark);
      EXPECT_TRUE(DirectivesOf(Yaml(object)) == expected) << object;
    }
  }
}

TEST(Objects, SopsIsKnownByItsStanza) {
  EXPECT_TRUE(IsSopsEncrypted(Yaml("{kind: ConfigMap, sops: {mac: x}}")));
  EXPECT_TRUE(IsSopsEncrypted(Yaml("{kind: Secret, sops: {}}")));
  EXPECT_FALSE(IsSopsEncrypted(Yaml("{kind: Secret, data: {sops: x}}")));
}

TEST(Objects, OnlyVariablesWithNoDefaultAreRequired) {
  const Node object =
      Yaml(R"({"${key}": ["${a} ${b:=1} ${c:-${d}} $${e} $f ${#g} ${h:1:2} ${i=x} $$${j}"]})");
  EXPECT_EQ(Join(RequiredVariables(object), " "), "a d g h j key");
  EXPECT_TRUE(NeedsSubstitution(Yaml("a: ${b:=1}")));
  EXPECT_TRUE(NeedsSubstitution(Yaml("a: $$")));
  for (const char* untouched :
       {"a: $(B) $c $", "{kind: CustomResourceDefinition, a: '${b}'}",
        "{a: '${b}', metadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}"}) {
    EXPECT_FALSE(NeedsSubstitution(Yaml(untouched))) << untouched;
  }
}

TEST(Objects, SubstitutionNeedsVariablesOrTheAlwaysStrategy) {
  for (const char* on :
       {"substitute: {a: b}", "substituteFrom: [{}]", "substituteStrategy: Always"}) {
    EXPECT_TRUE(SubstitutesVariables(Yaml(fmt::format("spec: {{postBuild: {{{}}}}}", on)))) << on;
  }
  EXPECT_FALSE(SubstitutesVariables(Yaml("spec: {postBuild: {substitute: {}}}")));
}

}  // namespace
}  // namespace flux::manifests
