#include "internal/tfserver/plugin.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <tuple>

#include "internal/base/encoding.h"
#include "internal/base/environment.h"
#include "internal/base/platform.h"
#include "internal/base/strings.h"
#include "internal/crypto/certificate.h"
#include "internal/tfserver/rpc_server.h"
#include "internal/tfserver/service.h"
#include "internal/tfserver/socket_path.h"

namespace flux::tfserver {
namespace {

// Not a secret: it only tells a plugin that it was not started by hand.
constexpr std::string_view kMagicCookie =
    "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
constexpr std::string_view kShutdownMethod = "/plugin.GRPCController/Shutdown";
constexpr int kProtocolVersion = 6;

struct Lifetime {
  // Announces the server, and returns when it should end.
  std::function<void(const std::string& socket_path)> run;
  std::function<void()> on_shutdown_call;
};

Status Serve(tf::Provider& provider, const std::optional<RpcServer::MutualTls>& tls,
             const Lifetime& lifetime) {
  std::signal(SIGPIPE, SIG_IGN);
  const SocketPath socket = TRY(SocketPath::Create());
  Service service(provider);
  const auto handle = [&](std::string_view method, const std::string& request, const Send& send) {
    if (method != kShutdownMethod) return service.Handle(method, request, send);
    send("");
    lifetime.on_shutdown_call();
    return Status();
  };
  const std::unique_ptr<RpcServer> server = TRY(RpcServer::Start(socket.path(), tls, handle));
  lifetime.run(socket.path());
  service.Stop();
  return {};
}

void Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

// Terraform reads our standard output for as long as it lives, so a broken pipe there means that
// it was killed. Carrying on would change things that no state will record.
void AwaitShutdownOrOrphaning(int shutdown_fd) {
  std::array<pollfd, 2> watched{{{.fd = shutdown_fd, .events = POLLIN}, {.fd = STDOUT_FILENO}}};
  while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
}

}  // namespace

bool StartedByTerraform() { return GetEnv("TF_PLUGIN_MAGIC_COOKIE") == kMagicCookie; }

Status ServePlugin(tf::Provider& provider) {
  std::signal(SIGINT, SIG_IGN);

  std::optional<RpcServer::MutualTls> tls;
  std::string announced_certificate;
  // Terraform offers none only when TF_DISABLE_PLUGIN_TLS is set.
  if (const std::string client = GetEnv("PLUGIN_CLIENT_CERT"); !client.empty()) {
    const crypto::ServerCertificate own = TRY(crypto::NewServerCertificate("localhost"));
    tls = {own.pem, own.key_pem, client};
    announced_certificate = ReplaceAll(Base64Encode(own.der), "=", "");
  }

  const std::optional<Pipe> wake = OpenPipe();
  if (!wake) return Fail(ErrorCode::kFailed, "cannot make a pipe: too many files are open");
  const auto run = [&](const std::string& socket_path) {
    Print(fmt::format("1|{}|unix|{}|grpc|{}\n", kProtocolVersion, socket_path,
                      announced_certificate));
    AwaitShutdownOrOrphaning(wake->reader.get());
  };
  return Serve(provider, tls, {run, [&] { std::ignore = write(wake->writer.get(), "", 1); }});
}

Status ServeForDebugging(tf::Provider& provider, std::string_view address) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  const auto run = [&](const std::string& socket_path) {
    // "Test" keeps Terraform from ending this process after a run.
    Print(fmt::format(
        "Serving until Ctrl-C. In the shell where Terraform or OpenTofu will run:\n\n"
        R"(export TF_REATTACH_PROVIDERS='{{{}:{{"Protocol":"grpc","ProtocolVersion":{},"Pid":{},)"
        R"("Test":true,"Addr":{{"Network":"unix","String":{}}}}}}}')"
        "\n",
        Quote(address), kProtocolVersion, getpid(), Quote(socket_path)));
    int signal = 0;
    sigwait(&endings, &signal);
  };
  return Serve(provider, std::nullopt, {run, [] {}});
}

}  // namespace flux::tfserver
