#include "internal/kube/connection.h"

#include <filesystem>

#include "internal/base/encoding.h"
#include "internal/base/environment.h"
#include "internal/base/local_files.h"
#include "internal/base/os/paths.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/http/conventions.h"
#include "internal/kube/kubeconfig.h"

namespace flux::kube {
namespace {

constexpr size_t kMaxPemBytes = size_t{4} << 20;

// The cluster and the user that the options are laid over.
struct Selection {
  KubeconfigEntry cluster;
  KubeconfigEntry user;
};

std::string FirstSet(const std::string& first, const std::string& second) {
  return first.empty() ? second : first;
}

// YAML 1.1 has several spellings.
bool IsTrue(const Node& value) {
  const std::string text = ToLower(value.text());
  return text == "true" || text == "yes" || text == "on" || text == "y";
}

bool HasCredentials(const ConnectionOptions& options) {
  return !options.token.empty() || !options.username.empty() ||
         !options.client_certificate.empty() || options.exec;
}

std::vector<std::string> KubeconfigPaths(const ConnectionOptions& options) {
  if (!options.config_path.empty()) return {options.config_path};
  if (!options.config_paths.empty()) return options.config_paths;
  if (const std::string path = GetEnv("KUBE_CONFIG_PATH"); !path.empty()) return {path};
  return os::SplitPathList(GetEnv("KUBE_CONFIG_PATHS"));
}

// An entry that the options name must exist. So must one that the file names, if it is `needed`.
Result<KubeconfigEntry> Choose(const Kubeconfig::Entries& entries, std::string_view noun,
                               const std::string& by_option, const std::string& by_file,
                               bool needed) {
  const std::string name = FirstSet(by_option, by_file);
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  if (by_option.empty() && !needed) return KubeconfigEntry();
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(Quote(entry.first));
  return Fail(ErrorCode::kNotFound, "{}. Its {}s: {}",
              name.empty() ? fmt::format("no {} is chosen", noun)
                           : fmt::format("there is no {} {}", noun, Quote(name)),
              noun, names.empty() ? "none" : Join(names, ", "));
}

Result<Selection> SelectFromKubeconfig(const Kubeconfig& config, const ConnectionOptions& options) {
  const bool needs_cluster = options.host.empty();
  const KubeconfigEntry context =
      TRY(Choose(config.contexts, "context", options.config_context, config.current_context,
                 needs_cluster && options.config_context_cluster.empty()));
  Selection selection;
  selection.cluster = TRY(Choose(config.clusters, "cluster", options.config_context_cluster,
                                 context.fields["cluster"].text(), needs_cluster));
  const std::string& user = context.fields["user"].text();
  selection.user = TRY(Choose(config.users, "user", options.config_context_auth_info, user,
                              !user.empty() && !HasCredentials(options)));
  return selection;
}

Result<Selection> SelectInCluster(const ConnectionOptions& options, std::string_view directory) {
  const std::string host = GetEnv("KUBERNETES_SERVICE_HOST");
  const std::string port = GetEnv("KUBERNETES_SERVICE_PORT");
  // Settings meant for another cluster must not fall through to the one that runs this process.
  const bool means_another = HasCredentials(options) || !options.cluster_ca_certificate.empty() ||
                             !options.config_context.empty() ||
                             !options.config_context_cluster.empty() ||
                             !options.config_context_auth_info.empty();
  if (host.empty() || port.empty() || means_another) {
    return Fail(ErrorCode::kInvalid,
                "no cluster is named: set host or config_path, or the KUBE_CONFIG_PATH variable. "
                "The provider does not read KUBECONFIG or ~/.kube/config by default");
  }
  const std::string server = fmt::format("https://{}:{}", Url{.host = host}.Authority(), port);
  const std::string file = fmt::format("{}/", directory);
  return Selection{{Node::Map({{"server", server}, {"certificate-authority", "ca.crt"}}), file},
                   {Node::Map({{"tokenFile", "token"}}), file}};
}

// `given` if it is set; otherwise the entry's FIELD, a path, or FIELD-data, in base64.
Result<std::string> ReadPem(const std::string& given, const KubeconfigEntry& entry,
                            std::string_view field) {
  if (!given.empty()) return given;
  const std::string& path = entry.fields[field].text();
  const std::string& data = entry.fields[fmt::format("{}-data", field)].text();
  if (!path.empty() && !data.empty()) {
    return Fail(ErrorCode::kInvalid, "{0} sets both {1} and {1}-data", entry.file, field);
  }
  if (path.contains("-----BEGIN") || path.starts_with("LS0tLS1CRUdJTi")) {  // the same, in base64
    return Fail(ErrorCode::kInvalid, "{1} in {0} must be a path: put base64 text in {1}-data",
                entry.file, field);
  }
  Result<std::string> pem =
      path.empty() ? Base64Decode(data) : ReadLocalFile(entry.Locate(path), kMaxPemBytes);
  if (pem) return pem;
  return Fail(ErrorCode::kInvalid, "{}{} in {}: {}", field, path.empty() ? "-data" : "", entry.file,
              pem.error().message);
}

Result<std::string> CanonicalAddress(std::string_view server, bool prefer_tls) {
  server = Trim(server);
  if (server.empty()) return Fail(ErrorCode::kInvalid, "the kubeconfig's cluster has no server");
  const std::string_view scheme = prefer_tls ? "https://" : "http://";
  const std::string text = fmt::format("{}{}", server.contains("://") ? "" : scheme, server);
  const Url given = TRY(While("the cluster's address", ParseUrl(text)));
  if (given.scheme != "http" && given.scheme != "https") {
    return Fail(ErrorCode::kInvalid, "the cluster's address must be https or http, not {}",
                given.scheme);
  }
  Url url{.scheme = given.scheme, .host = ToLower(given.host), .path = given.path};
  if (given.EffectivePort() != url.EffectivePort()) url.port = given.port;
  while (url.path.ends_with('/')) url.path.pop_back();
  return url.ToString();
}

Status SetTransport(const ConnectionOptions& options, const Selection& selection,
                    http::ClientOptions& transport) {
  const Node& cluster = selection.cluster.fields;
  transport.keep_system_roots = false;
  transport.multiplex = true;
  if (options.insecure || !options.cluster_ca_certificate.empty()) {
    transport.insecure = options.insecure;
    transport.ca_pem = options.cluster_ca_certificate;
  } else {
    transport.insecure = IsTrue(cluster["insecure-skip-tls-verify"]);
    transport.ca_pem = TRY(ReadPem("", selection.cluster, "certificate-authority"));
  }
  if (transport.insecure && !transport.ca_pem.empty()) {
    return Fail(ErrorCode::kInvalid,
                "the cluster has a CA certificate and is also marked insecure: remove one of them");
  }
  transport.server_name = options.tls_server_name;
  if (transport.server_name.empty() && options.host.empty()) {
    transport.server_name = cluster["tls-server-name"].text();
  }
  transport.proxy_url = Secret(FirstSet(cluster["proxy-url"].text(), options.proxy_url.Reveal()));
  transport.client_certificate_pem =
      TRY(ReadPem(options.client_certificate, selection.user, "client-certificate"));
  transport.client_key_pem =
      Secret(TRY(ReadPem(options.client_key.Reveal(), selection.user, "client-key")));
  return {};
}

Node ClusterInfo(const Node& cluster, const Connection& connection) {
  const http::ClientOptions& transport = connection.transport;
  Node info = Node::Map({{"server", connection.address}});
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) info.Ensure(key) = value;
  };
  add("tls-server-name", transport.server_name);
  add("certificate-authority-data", Base64Encode(transport.ca_pem));
  add("proxy-url", transport.proxy_url.Reveal());
  if (transport.insecure) info.Ensure("insecure-skip-tls-verify") = true;
  for (const Node& extension : cluster["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec") {
      info.Ensure("config") = extension["extension"];
    }
  }
  return info;
}

Result<ExecPlugin> ReadExecPlugin(const Selection& selection, const Connection& connection) {
  const Node& exec = selection.user.fields["exec"];
  if (exec["interactiveMode"].text() == "Always") {
    return Fail(
        ErrorCode::kInvalid,
        "the credential plugin in {} has interactiveMode Always, but the provider cannot give it "
        "a terminal. Log in beforehand, and set interactiveMode to IfAvailable or Never",
        selection.user.file);
  }
  ExecPlugin plugin{{exec["apiVersion"].text(), exec["command"].text()},
                    exec["installHint"].text()};
  ExecOptions& program = plugin.program;
  if (std::filesystem::path(program.command).has_parent_path()) {
    program.command = selection.user.Locate(program.command);
  }
  for (const Node& arg : exec["args"].items()) program.args.push_back(arg.text());
  for (const Node& entry : exec["env"].items()) {
    program.env[entry["name"].text()] = entry["value"].text();
  }
  if (IsTrue(exec["provideClusterInfo"])) {
    plugin.cluster_info = ClusterInfo(selection.cluster.fields, connection);
  }
  return plugin;
}

Status SetCredentials(const ConnectionOptions& options, const Selection& selection,
                      Connection& connection) {
  const Node& user = selection.user.fields;
  const Secret bearer =
      http::BearerAuthorization(FirstSet(options.token.Reveal(), user["token"].text()));
  const std::string username = FirstSet(options.username, user["username"].text());
  const Secret password(FirstSet(options.password.Reveal(), user["password"].text()));
  if (options.token.empty())
    connection.token_file = selection.user.Locate(user["tokenFile"].text());

  if (!bearer.empty() || !connection.token_file.empty()) {
    if (!username.empty()) {
      return Fail(ErrorCode::kInvalid, "the cluster's user has both a token and a username");
    }
    connection.authorization = bearer;
  } else if (!username.empty()) {
    connection.authorization = http::BasicAuthorization(username, password);
  } else if (!connection.transport.client_certificate_pem.empty()) {
    return {};
  } else if (options.exec) {
    connection.exec = ExecPlugin{*options.exec};
  } else if (user["exec"].is_map()) {
    connection.exec = TRY(ReadExecPlugin(selection, connection));
  } else if (user["auth-provider"].is_map()) {
    return Fail(ErrorCode::kInvalid,
                "the user in {} has the auth-provider {}, which is not supported: use exec",
                selection.user.file, Quote(user["auth-provider"]["name"].text()));
  }
  return connection.exec ? CheckExecOptions(connection.exec->program) : Status();
}

Result<std::vector<http::Header>> ReadImpersonation(const KubeconfigEntry& entry) {
  const Node& user = entry.fields;
  std::vector<http::Header> headers;
  const auto add = [&](const std::string& name, const Node& value) {
    if (!value.text().empty()) headers.push_back({"Impersonate-" + name, value.text()});
  };
  add("Uid", user["as-uid"]);
  for (const Node& group : user["as-groups"].items()) add("Group", group);
  for (const auto& [key, values] : user["as-user-extra"].members()) {
    for (const Node& value : values.items()) add("Extra-" + PercentEncode(key), value);
  }
  if (!headers.empty() && user["as"].text().empty()) {
    return Fail(ErrorCode::kInvalid,
                "the user in {} sets as-uid, as-groups or as-user-extra, but not `as`, the user to "
                "impersonate",
                entry.file);
  }
  add("User", user["as"]);
  return headers;
}

}  // namespace

Result<Connection> ResolveConnection(const ConnectionOptions& options,
                                     std::string_view service_account_directory) {
  Selection selection;
  if (const std::vector<std::string> paths = KubeconfigPaths(options); !paths.empty()) {
    const Kubeconfig config = TRY(LoadKubeconfig(paths));
    selection =
        TRY(While("kubeconfig " + Join(paths, ", "), SelectFromKubeconfig(config, options)));
  } else if (options.host.empty()) {
    selection = TRY(SelectInCluster(options, service_account_directory));
  }

  Connection connection;
  TRY(SetTransport(options, selection, connection.transport));
  const http::ClientOptions& transport = connection.transport;
  connection.address = TRY(CanonicalAddress(
      FirstSet(options.host, selection.cluster.fields["server"].text()),
      transport.insecure || !transport.ca_pem.empty() || !transport.client_key_pem.empty()));
  if (connection.address.starts_with("https:")) TRY(SetCredentials(options, selection, connection));
  connection.impersonation = TRY(ReadImpersonation(selection.user));
  return connection;
}

}  // namespace flux::kube
