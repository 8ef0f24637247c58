#include "provider/kubernetes_settings.h"

#include "internal/tf/validators.h"

namespace flux::provider {

tf::Attribute KubernetesAttribute(std::string description) {
  using tf::String;
  return tf::Object(
      "kubernetes", std::move(description),
      {String("host", "The API server's address."),
       String("username", "The user name for HTTP basic authentication."),
       String("password", "The password for HTTP basic authentication.").Sensitive(),
       tf::Bool("insecure", "Accept any server certificate."),
       String("client_certificate", "The client's certificate, in PEM."),
       String("client_key", "The client's private key, in PEM.").Sensitive(),
       String("cluster_ca_certificate", "The cluster's certificate authority, in PEM."),
       String("config_path", "A kubeconfig file. `KUBE_CONFIG_PATH` is read if this is unset.")
           .Validate(tf::LocalPath()),
       tf::StringSet("config_paths",
                     "Kubeconfig files to merge. `KUBE_CONFIG_PATHS` is read if this is unset.")
           .Validate(tf::Each(tf::LocalPath())),
       String("config_context", "The context to use, in place of the kubeconfig's current one."),
       String("config_context_auth_info", "The kubeconfig user, in place of the context's."),
       String("config_context_cluster", "The kubeconfig cluster, in place of the context's."),
       String("token", "A bearer token.").Sensitive(),
       String("proxy_url", "An HTTP, HTTPS or SOCKS5 proxy for the API server.").Sensitive(),
       String("tls_server_name", "The name to verify the server's certificate against."),
       tf::Object("exec", "A program that prints credentials. It is run again when they expire.",
                  {String("api_version", "Such as `client.authentication.k8s.io/v1`.").Required(),
                   String("command", "The program, which is run without a shell.")
                       .Required()
                       .Validate(tf::LocalPath()),
                   tf::StringList("args", "Its arguments."),
                   tf::StringMap("env", "Variables to add to its environment.")})});
}

tf::Attribute OwnKubernetesAttribute() {
  return KubernetesAttribute(
      "The cluster, in place of the provider's, so that `for_each` can range over clusters. It is "
      "kept in state: prefer `exec` or a kubeconfig to a token or a key.");
}

kube::ConnectionOptions ToConnectionOptions(const tf::Value& kubernetes) {
  const auto text = [&](std::string_view name) { return kubernetes[name].AsString(); };
  kube::ConnectionOptions options{.host = text("host"),
                                  .username = text("username"),
                                  .password = Secret(text("password")),
                                  .insecure = kubernetes["insecure"].AsBool(),
                                  .client_certificate = text("client_certificate"),
                                  .client_key = Secret(text("client_key")),
                                  .cluster_ca_certificate = text("cluster_ca_certificate"),
                                  .config_path = text("config_path"),
                                  .config_paths = kubernetes["config_paths"].AsStrings(),
                                  .config_context = text("config_context"),
                                  .config_context_auth_info = text("config_context_auth_info"),
                                  .config_context_cluster = text("config_context_cluster"),
                                  .token = Secret(text("token")),
                                  .proxy_url = Secret(text("proxy_url")),
                                  .tls_server_name = text("tls_server_name")};
  if (const tf::Value& exec = kubernetes["exec"]; exec.has_value()) {
    const tf::Value::StringMembers env = exec["env"].AsStringMap();
    options.exec = {.api_version = exec["api_version"].AsString(),
                    .command = exec["command"].AsString(),
                    .args = exec["args"].AsStrings(),
                    .env = {env.begin(), env.end()}};
  }
  return options;
}

}  // namespace flux::provider
