#include "internal/kube/exec_plugin.h"

#include <algorithm>

#include "internal/base/duration.h"
#include "internal/base/log.h"
#include "internal/base/os/subprocess.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::kube {
namespace {

constexpr size_t kMaxStderrShown = 2000;

os::Command MakeCommand(const ExecPlugin& plugin) {
  Node info = Node::Map({{"apiVersion", plugin.program.api_version}, {"kind", "ExecCredential"}});
  info.Ensure({"spec", "interactive"}) = false;
  if (!plugin.cluster_info.is_null()) info.Ensure({"spec", "cluster"}) = plugin.cluster_info;
  os::Command command{plugin.program.command, plugin.program.args, plugin.program.env};
  command.env["KUBERNETES_EXEC_INFO"] = document::ToJson(info);
  return command;
}

Result<ExecCredential> ReadCredential(std::string_view out, std::string_view api_version) {
  const Node reply = document::ParseJson(out).value_or(Node());
  if (reply["kind"].AsString() != "ExecCredential") {
    return Fail(ErrorCode::kInvalid, "did not print an ExecCredential in JSON");
  }
  if (reply["apiVersion"].AsString() != api_version) {
    return Fail(ErrorCode::kInvalid, "answered with the API version {}, but is configured with {}",
                Quote(reply["apiVersion"].AsString()), Quote(api_version));
  }
  const Node& status = reply["status"];
  ExecCredential credential{Secret(std::string(Trim(status["token"].AsString()))),
                            status["clientCertificateData"].AsString(),
                            Secret(status["clientKeyData"].AsString())};
  if (credential.token.empty() && credential.certificate_pem.empty()) {
    return Fail(ErrorCode::kInvalid, "gave neither a token nor a client certificate");
  }
  if (const Node& expiry = status["expirationTimestamp"]; !expiry.is_null()) {
    credential.expiry =
        TRY(While("gave an invalid expirationTimestamp", ParseTimestamp(expiry.text())));
  }
  return credential;
}

bool NamesSecret(std::string_view variable) {
  const std::string name = ToLower(variable);
  return std::ranges::any_of(std::initializer_list{"secret", "token", "pass", "key"},
                             [&](const char* word) { return name.contains(word); });
}

std::string DescribeStderr(std::string text, const ExecOptions& program) {
  for (const auto& [name, value] : program.env) {
    if (NamesSecret(name)) text = ReplaceAll(text, value, "(hidden)");
  }
  std::string_view shown = Trim(text);
  if (shown.size() > kMaxStderrShown) {
    shown.remove_prefix(shown.size() - kMaxStderrShown);
    while (!shown.empty() && (shown.front() & 0xc0) == 0x80) shown.remove_prefix(1);
  }
  return shown.empty() ? "" : fmt::format(". It said:\n{}", shown);
}

}  // namespace

Status CheckExecOptions(const ExecOptions& program) {
  if (program.command.empty())
    return Fail(ErrorCode::kInvalid, "the exec credential plugin has no command");
  const std::string_view group = "client.authentication.k8s.io";
  const std::string_view version = VersionOf(program.api_version);
  if (GroupOf(program.api_version) != group || (version != "v1" && version != "v1beta1")) {
    return Fail(ErrorCode::kInvalid, "exec's API version must be {0}/v1 or {0}/v1beta1, not {1}",
                group, Quote(program.api_version));
  }
  return {};
}

Result<ExecCredential> RunExecPlugin(const Context& context, const ExecPlugin& plugin) {
  const std::string& name = plugin.program.command;
  Log(LogLevel::kDebug, "running the credential plugin {}", name);
  const Result<os::CommandResult> run =
      os::RunCommand(context.WithTimeout(plugin.timeout), MakeCommand(plugin));
  if (!run) {
    TRY(context.Check());
    return Fail(ErrorCode::kUnauthenticated, "the credential plugin did not start: {}{}{}",
                run.error().message, plugin.install_hint.empty() ? "" : "\n", plugin.install_hint);
  }
  const Result<ExecCredential> credential =
      run->outcome ? ReadCredential(run->out, plugin.program.api_version)
                   : std::unexpected(run->outcome.error());
  if (credential) return credential;
  const Status alive = context.Check();
  return Fail(alive ? ErrorCode::kUnauthenticated : alive.error().code,
              "the credential plugin {} {}{}", name, credential.error().message,
              DescribeStderr(run->err, plugin.program));
}

}  // namespace flux::kube
