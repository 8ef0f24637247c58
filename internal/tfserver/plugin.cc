#include "internal/tfserver/plugin.h"

#include <cstdio>

#include "internal/base/encoding.h"
#include "internal/base/environment.h"
#include "internal/base/os/process.h"
#include "internal/base/strings.h"
#include "internal/crypto/certificate.h"
#include "internal/tfserver/endpoint.h"
#include "internal/tfserver/rpc_server.h"
#include "internal/tfserver/service.h"

namespace flux::tfserver {
namespace {

// Not a secret: it only tells a plugin that it was not started by hand.
constexpr std::string_view kMagicCookie =
    "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
constexpr std::string_view kShutdownMethod = "/plugin.GRPCController/Shutdown";
constexpr int kProtocolVersion = 6;

struct Lifetime {
  // Announces the server, and returns when it should end.
  std::function<void(const Endpoint& endpoint)> run;
  std::function<void()> on_shutdown_call;
};

Status Serve(tf::Provider& provider, const std::optional<RpcServer::MutualTls>& tls,
             const Lifetime& lifetime) {
  os::IgnoreBrokenPipes();
  const Endpoints endpoints = TRY(Endpoints::Create());
  Service service(provider);
  const auto handle = [&](std::string_view method, const std::string& request, const Send& send) {
    if (method != kShutdownMethod) return service.Handle(method, request, send);
    send("");
    lifetime.on_shutdown_call();
    return Status();
  };
  Status failure;
  for (const Endpoint& endpoint : endpoints.Candidates()) {
    const Result<std::unique_ptr<RpcServer>> server = RpcServer::Start(endpoint, tls, handle);
    if (server) {
      lifetime.run(endpoint);
      service.Stop();
      return {};
    }
    failure = std::unexpected(server.error());
  }
  return failure;
}

void Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

bool StartedByTerraform() { return GetEnv("TF_PLUGIN_MAGIC_COOKIE") == kMagicCookie; }

Status ServePlugin(tf::Provider& provider) {
  os::IgnoreInterrupts();

  std::optional<RpcServer::MutualTls> tls;
  std::string announced_certificate;
  // Terraform offers none only when TF_DISABLE_PLUGIN_TLS is set.
  if (const std::string client = GetEnv("PLUGIN_CLIENT_CERT"); !client.empty()) {
    const crypto::ServerCertificate own = TRY(crypto::NewServerCertificate("localhost"));
    tls = {own.pem, own.key_pem, client};
    announced_certificate = ReplaceAll(Base64Encode(own.der), "=", "");
  }

  // The wait also ends if Terraform is killed, since carrying on would change things that no state
  // will record.
  const std::unique_ptr<os::ShutdownWaiter> shutdown = TRY(os::ShutdownWaiter::Create());
  const auto run = [&](const Endpoint& endpoint) {
    Print(fmt::format("1|{}|{}|{}|grpc|{}\n", kProtocolVersion, endpoint.network, endpoint.address,
                      announced_certificate));
    shutdown->Await();
  };
  return Serve(provider, tls, {run, [&] { shutdown->RequestShutdown(); }});
}

Status ServeForDebugging(tf::Provider& provider, std::string_view address) {
  os::DeferTermination();

  const auto run = [&](const Endpoint& endpoint) {
    // "Test" keeps Terraform from ending this process after a run.
    Print(fmt::format(
        "Serving until Ctrl-C. In the shell where Terraform or OpenTofu will run:\n\n"
        R"(export TF_REATTACH_PROVIDERS='{{{}:{{"Protocol":"grpc","ProtocolVersion":{},"Pid":{},)"
        R"("Test":true,"Addr":{{"Network":{},"String":{}}}}}}}')"
        "\n",
        Quote(address), kProtocolVersion, os::ProcessId(), Quote(endpoint.network),
        Quote(endpoint.address)));
    os::AwaitTermination();
  };
  return Serve(provider, std::nullopt, {run, [] {}});
}

}  // namespace flux::tfserver
