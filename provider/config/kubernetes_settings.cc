#include "provider/config/kubernetes_settings.h"

#include "provider/common/attribute_names.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {
namespace {

using tf::String;

AttributeTable ExecAttributes(kube::ExecOptions& exec) {
  return {
      {String("api_version",
              "The API version of the credentials, such as `client.authentication.k8s.io/v1`.")
           .Required(),
       &exec.api_version},
      {String("command",
              "The program, which is run without a shell. A bare name is looked for in `PATH`.")
           .Required()
           .Validate(tf::LocalPath()),
       &exec.command},
      {tf::StringList("args", "The program's arguments."), &exec.args},
      {tf::StringMap("env", "Variables to add to the program's environment."), &exec.env},
  };
}

AttributeTable ConnectionAttributes(kube::ConnectionOptions& options) {
  return {
      {String("host", "The API server's address."), &options.host},
      {String("username", "The user name for HTTP basic authentication."), &options.username},
      {String("password", "The password for HTTP basic authentication.").Sensitive(),
       &options.password},
      {tf::Bool("insecure", "Accept any server certificate."), &options.insecure},
      {String("client_certificate", "The client's certificate, in PEM."),
       &options.client_certificate},
      {String("client_key", "The client's private key, in PEM.").Sensitive(), &options.client_key},
      {String("cluster_ca_certificate", "The cluster's certificate authority, in PEM."),
       &options.cluster_ca_certificate},
      {String("config_path", "A kubeconfig file. `KUBE_CONFIG_PATH` is read if this is unset.")
           .Validate(tf::LocalPath()),
       &options.config_path},
      {tf::StringSet("config_paths",
                     "Kubeconfig files to merge. `KUBE_CONFIG_PATHS` is read if this is unset.")
           .Validate(tf::Each(tf::LocalPath())),
       &options.config_paths},
      {String("config_context", "The context to use, in place of the kubeconfig's current one."),
       &options.config_context},
      {String("config_context_auth_info", "The kubeconfig user, in place of the context's."),
       &options.config_context_auth_info},
      {String("config_context_cluster", "The kubeconfig cluster, in place of the context's."),
       &options.config_context_cluster},
      {String("token", "A bearer token.").Sensitive(), &options.token},
      {String("proxy_url", "An HTTP, HTTPS or SOCKS5 proxy for the API server.").Sensitive(),
       &options.proxy_url},
      {String("tls_server_name", "The name to verify the server's certificate against."),
       &options.tls_server_name},
      OptionalObjectEntry("exec",
                          "A program that prints credentials. It is run again when they expire.",
                          ExecAttributes, &options.exec),
  };
}

}  // namespace

tf::Attribute ProviderKubernetesAttribute() {
  return tf::Object(attr::kKubernetes,
                    "How to connect to the cluster. If nothing is set here, the provider reads "
                    "`KUBE_CONFIG_PATH` and `KUBE_CONFIG_PATHS`. Without those, `kubernetes = {}` "
                    "selects the service account of the pod that it runs in. It reads "
                    "`~/.kube/config` only if you name that file.",
                    SchemaAttributes(ConnectionAttributes));
}

tf::Attribute ResourceKubernetesAttribute() {
  return tf::Object(
      attr::kKubernetes,
      "The cluster to use instead of the provider's, so that `for_each` can range over clusters. "
      "This object is stored in state, so prefer `exec` or a kubeconfig to a token or a key.",
      SchemaAttributes(ConnectionAttributes));
}

Result<kube::ConnectionOptions> ToConnectionOptions(const tf::Value& kubernetes) {
  return ToStruct(ConnectionAttributes, kubernetes);
}

}  // namespace flux::provider
