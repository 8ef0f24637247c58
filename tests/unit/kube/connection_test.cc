#include "internal/kube/connection.h"

#include "internal/base/strings.h"
#include "internal/kube/pool.h"
#include "tests/support/scratch.h"

namespace flux::kube {
namespace {

using test::Fails;
using test::Must;
using test::ScopedVariable;

constexpr std::string_view kTwoClusters = R"(apiVersion: v1
kind: Config
current-context: staging
clusters:
- name: staging
  cluster:
    server: https://Staging.test:443/prefix/
    certificate-authority-data: Q0E=
    tls-server-name: inner.test
- name: production
  cluster:
    server: https://production.test:6443
users:
- name: robot
  user:
    token: robot-token
- name: person
  user: {username: name, password: word}
contexts:
- name: staging
  context: {cluster: staging, user: robot}
- name: production
  context: {cluster: production, user: person}
)";

class ConnectionTest : public ::testing::Test {
 protected:
  Result<Connection> Resolve(std::string_view kubeconfig, ConnectionOptions options = {}) const {
    options.config_path = scratch.Write("config", kubeconfig);
    return ResolveConnection(options);
  }

  static std::string With(std::string_view user, std::string_view cluster = "") {
    return fmt::format(R"(current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "https://c.test", {}}}}}]
users: [{{name: u, user: {{{}}}}}]
)",
                       cluster, user);
  }

  test::ScratchDirectory scratch;
  ScopedVariable no_path{"KUBE_CONFIG_PATH", ""};
  ScopedVariable no_paths{"KUBE_CONFIG_PATHS", ""};
  ScopedVariable no_cluster{"KUBERNETES_SERVICE_HOST", ""};
};

TEST_F(ConnectionTest, FollowsTheCurrentContext) {
  const Connection connection = Must(Resolve(kTwoClusters));
  EXPECT_EQ(connection.address, "https://staging.test/prefix");
  EXPECT_EQ(connection.authorization.Reveal(), "Bearer robot-token");
  EXPECT_EQ(connection.transport.ca_pem, "CA");
  EXPECT_EQ(connection.transport.server_name, "inner.test");
  EXPECT_FALSE(connection.transport.keep_system_roots);
}

TEST_F(ConnectionTest, OptionsChooseTheContextOrItsParts) {
  const Connection whole = Must(Resolve(kTwoClusters, {.config_context = "production"}));
  EXPECT_EQ(whole.address, "https://production.test:6443");
  EXPECT_EQ(whole.authorization.Reveal(), "Basic bmFtZTp3b3Jk");
  EXPECT_EQ(whole, Must(Resolve(kTwoClusters, {.config_context_auth_info = "person",
                                               .config_context_cluster = "production"})));
  EXPECT_TRUE(Fails(Resolve(kTwoClusters, {.config_context = "prod"}), ErrorCode::kNotFound,
                    R"(no context "prod". Its contexts: "production", "staging")"));
}

TEST_F(ConnectionTest, OptionsOverrideTheFile) {
  const Connection connection = Must(
      Resolve(kTwoClusters, {.host = "other.test", .insecure = true, .token = Secret("mine\n")}));
  EXPECT_EQ(connection.address, "https://other.test");
  EXPECT_EQ(connection.authorization.Reveal(), "Bearer mine");
  EXPECT_EQ(connection.transport.ca_pem, "");
  EXPECT_EQ(connection.transport.server_name, "");
}

TEST_F(ConnectionTest, TheFilesProxyBeatsTheOption) {
  const ConnectionOptions options{.proxy_url = Secret("http://option.test")};
  EXPECT_EQ(Must(Resolve(With(""), options)).transport.proxy_url, options.proxy_url);
  EXPECT_EQ(Must(Resolve(With("", "proxy-url: file.test"), options)).transport.proxy_url.Reveal(),
            "file.test");
}

TEST_F(ConnectionTest, ReadsFilesAsPeopleSaveThem) {
  const Connection clean = Must(Resolve(kTwoClusters));
  const std::string json = R"({"current-context": "c",
	"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
	"clusters": [{"name": "c", "cluster": {"server": "https:\/\/staging.test/prefix",
		"certificate-authority-data": "Q0E\u003d", "tls-server-name": "inner.test"}}],
	"users": [{"name": "u", "user": {"token": "robot-token", "exec": null}}]})";
  for (const std::string& text : {
           ReplaceAll(kTwoClusters, "\n", "\r\n"),
           "\xef\xbb\xbf" + std::string(kTwoClusters),
           "    " + ReplaceAll(kTwoClusters, "\n", "\n    "),
           "x: &login {token: robot-token}\n" +
               ReplaceAll(kTwoClusters, "token: robot-token", "<<: *login"),
           json,
           "\xef\xbb\xbf" + ReplaceAll(json, "\n", "\r\n"),
       }) {
    EXPECT_EQ(Must(Resolve(text)), clean) << text;
  }
}

TEST_F(ConnectionTest, TheFirstDefinitionWinsAndPathsFollowItsFile) {
  scratch.Write("a/keys/ca.pem", "first CA");
  const std::string first = scratch.Write("a/config", R"(
clusters: [{name: c, cluster: {server: "https://first.test", certificate-authority: keys/ca.pem}}])");
  const std::string second =
      scratch.Write("b/config", With("tokenFile: token", "tls-server-name: second.test"));
  const ScopedVariable paths(
      "KUBE_CONFIG_PATHS",
      fmt::format("{1}{0}{0}/no/such/file{0}{2}", test::kIsWindows ? ';' : ':', first, second));
  const Connection connection = Must(ResolveConnection({}));
  EXPECT_EQ(connection.address, "https://first.test");
  EXPECT_EQ(connection.transport.ca_pem, "first CA");
  EXPECT_EQ(connection.transport.server_name, "");
  EXPECT_EQ(connection.token_file, scratch.path() + "/b/token");
}

TEST_F(ConnectionTest, NeverUsesTheDefaultKubeconfigUnasked) {
  const ScopedVariable home("HOME", scratch.path());
  const ScopedVariable kubeconfig("KUBECONFIG", scratch.Write(".kube/config", kTwoClusters));
  EXPECT_TRUE(Fails(ResolveConnection({}), ErrorCode::kInvalid, "no cluster is named"));
  EXPECT_TRUE(ResolveConnection({.config_path = "~/.kube/config"}));
}

TEST_F(ConnectionTest, OnlyEmptyOptionsMeanTheSurroundingCluster) {
  const ScopedVariable host("KUBERNETES_SERVICE_HOST", "2001:db8::1");
  const ScopedVariable port("KUBERNETES_SERVICE_PORT", "6443");
  scratch.Write("ca.crt", "CA");
  const Connection connection = Must(ResolveConnection({}, scratch.path()));
  EXPECT_EQ(connection.address, "https://[2001:db8::1]:6443");
  EXPECT_EQ(connection.transport.ca_pem, "CA");
  EXPECT_EQ(connection.token_file, scratch.path() + "/token");
  for (const ConnectionOptions& options : std::vector<ConnectionOptions>{
           {.token = Secret("t")}, {.config_context = "c"}, {.config_path = "/no/such/file"}}) {
    const ErrorCode code = options.config_path.empty() ? ErrorCode::kInvalid : ErrorCode::kNotFound;
    EXPECT_TRUE(Fails(ResolveConnection(options, scratch.path()), code, ""));
  }
}

TEST_F(ConnectionTest, PlainHttpCarriesNoCredentials) {
  const Connection connection = Must(ResolveConnection({.host = "c.test", .token = Secret("t")}));
  EXPECT_EQ(connection.address, "http://c.test");
  EXPECT_TRUE(connection.authorization.empty());
}

TEST_F(ConnectionTest, ReadsAPluginUnlessThereAreStaticCredentials) {
  const std::string kubeconfig = With(R"(exec: {apiVersion: client.authentication.k8s.io/v1,
      command: bin/login, args: [--id, 007], env: [{name: A, value: b}], provideClusterInfo: true})");
  const ExecPlugin plugin = Must(Resolve(kubeconfig)).exec.value();
  EXPECT_EQ(plugin.program, (ExecOptions{"client.authentication.k8s.io/v1",
                                         scratch.path() + "/bin/login",
                                         {"--id", "007"},
                                         {{"A", "b"}}}));
  EXPECT_EQ(plugin.cluster_info["server"].text(), "https://c.test");
  EXPECT_FALSE(Must(Resolve(kubeconfig, {.token = Secret("t")})).exec);
}

TEST_F(ConnectionTest, Impersonates) {
  EXPECT_EQ(Must(Resolve(With("as: u, as-uid: 7, as-groups: [g], as-user-extra: {a/b: [v]}")))
                .impersonation,
            (std::vector<http::Header>{{"Impersonate-Uid", "7"},
                                       {"Impersonate-Group", "g"},
                                       {"Impersonate-Extra-a%2Fb", "v"},
                                       {"Impersonate-User", "u"}}));
}

TEST_F(ConnectionTest, NamesWhatIsWrongAndShowsNoSecret) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  for (const auto& [kubeconfig, words] : std::vector<std::pair<std::string, const char*>>{
           {"MARKER", "not a kubeconfig"},
           {"a: b\ntoken: [MARKER", "not valid YAML"},
           {"a:\n\tb: c\n\td: MARKER", "indented with tabs"},
           {"# saved\rusers:\r- name: u\r- name: u\r", R"(user "u" twice)"},
           {"a: &a [*a]", "nests too deeply"},
           {std::string(100'000, '['), "not valid YAML"},
           {laughs, "expand too far"},
           {"users: [{name: u}, {name: u}]", R"(user "u" twice)"},
           {With("token: MARKER, username: u"), "both a token and a username"},
           {With("client-key: k, client-key-data: MARKER"), "both client-key and client-key-data"},
           {With("client-key-data: MARKER!"), "client-key-data"},
           {With("client-key: LS0tLS1CRUdJTiMARKER"), "must be a path"},
           {With("", "certificate-authority: gone.pem"), "gone.pem"},
           {With("", "certificate-authority-data: Q0E=, insecure-skip-tls-verify: yes"),
            "insecure"},
           {With("auth-provider: {name: gcp}"), "use exec"},
           {With("exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: c}"),
            "v1beta1"},
           {With("exec: {interactiveMode: Always}"), "interactiveMode"},
           {With("as-groups: [g]"), "`as`"},
       }) {
    const Result<Connection> connection = Resolve(kubeconfig);
    ASSERT_TRUE(Fails(connection, ErrorCode::kInvalid, words)) << kubeconfig.substr(0, 300);
    EXPECT_FALSE(connection.error().message.contains("MARKER")) << connection.error().message;
  }
  for (const char* empty : {"", ","})
    EXPECT_TRUE(Fails(Resolve(empty), ErrorCode::kNotFound, "no context is chosen"));
  EXPECT_TRUE(Fails(ResolveConnection({.config_path = std::string(kTwoClusters)}),
                    ErrorCode::kInvalid, "content was given"));
}

TEST_F(ConnectionTest, ThePoolSharesAClientBetweenOptionsThatResolveAlike) {
  ClientPool pool;
  const auto connect = [&](const char* host, const char* token) {
    return Must(pool.Connect({.host = host, .token = Secret(token)}));
  };
  EXPECT_EQ(connect("https://c.test", "a"), connect("https://C.test:443/", "a"));
  EXPECT_NE(connect("https://c.test", "a"), connect("https://c.test", "b"));
  EXPECT_TRUE(Fails(pool.Connect({.host = "c.test", .rate_limit = {.qps = 0}}), ErrorCode::kInvalid,
                    "qps"));
}

TEST_F(ConnectionTest, ThePoolLetsGoOfClientsThatALargeFleetHasFinishedWith) {
  ClientPool pool;
  const auto connect = [&](int member) {
    return Must(pool.Connect({.host = fmt::format("http://c{}.test", member)}));
  };
  const std::shared_ptr<Client> in_use = connect(0);
  const std::weak_ptr<Client> finished = connect(1);
  const std::weak_ptr<Client> often_used = connect(2);
  for (int member = 3; member < 100; ++member) {
    connect(member);
    connect(2);
  }
  EXPECT_TRUE(finished.expired());
  EXPECT_FALSE(often_used.expired());
  EXPECT_EQ(connect(0), in_use);
}

}  // namespace
}  // namespace flux::kube
