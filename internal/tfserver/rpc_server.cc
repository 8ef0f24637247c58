#include "internal/tfserver/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <grpc/grpc.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <future>
#include <list>
#include <thread>

namespace flux::tfserver {
namespace {

// What Terraform's own plugin library allows.
constexpr int kMaxMessageBytes = 256 << 20;
// For answers that are on their way when the server stops.
constexpr std::chrono::milliseconds kShutdownGrace(200);

// Makes one of gRPC's asynchronous operations blocking. `start` begins it with the tag given.
template <typename Start>
bool Await(const Start& start) {
  auto* tag = new std::promise<bool>;  // owned by Pump() from here on
  std::future<bool> succeeded = tag->get_future();
  start(tag);
  return succeeded.get();
}

void Pump(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool succeeded = false;
  while (queue.Next(&tag, &succeeded)) {
    const std::unique_ptr<std::promise<bool>> promise(static_cast<std::promise<bool>*>(tag));
    promise->set_value(succeeded);
  }
}

grpc::Status ToGrpc(const Status& status) {
  if (status) return grpc::Status::OK;
  const bool unserved = status.error().code == ErrorCode::kNotFound;
  return {unserved ? grpc::UNIMPLEMENTED : grpc::INVALID_ARGUMENT, status.error().message};
}

struct Stream {
  void Serve(const RpcServer::Handler& handler) {
    grpc::Status status;
    try {
      status = ToGrpc(Answer(handler));
    } catch (const std::exception& exception) {
      status = {grpc::INTERNAL, exception.what()};
    }
    Await([&](void* tag) { messages.Finish(status, tag); });
  }

  Status Answer(const RpcServer::Handler& handler) {
    const std::string request = TRY(Receive());
    std::mutex one_write_at_a_time;
    return handler(context.method(), request, [&](const std::string& message) {
      const grpc::Slice slice(message);
      const grpc::ByteBuffer buffer(&slice, 1);
      const std::scoped_lock lock(one_write_at_a_time);
      // If the client has gone, there is nobody to tell.
      Await([&](void* tag) { messages.Write(buffer, tag); });
    });
  }

  Result<std::string> Receive() {
    grpc::ByteBuffer buffer;
    std::vector<grpc::Slice> slices;
    if (!Await([&](void* tag) { messages.Read(&buffer, tag); }) || !buffer.Dump(&slices).ok()) {
      return Fail(ErrorCode::kInvalid, "no request arrived");
    }
    std::string bytes;
    bytes.reserve(buffer.Length());
    for (const grpc::Slice& slice : slices) {
      bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
    return bytes;
  }

  grpc::GenericServerContext context;
  grpc::GenericServerAsyncReaderWriter messages{&context};
};

std::shared_ptr<grpc::ServerCredentials> Credentials(
    const std::optional<RpcServer::MutualTls>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->client_certificate_pem;
  options.pem_key_cert_pairs.push_back({tls->key_pem.Reveal(), tls->certificate_pem});
  return grpc::SslServerCredentials(options);
}

// Terraform starts the provider three times for one plan, and waits for it to exit each time.
void PrepareGrpc() {
  // Debian's Abseil is a debug build, which searches for a deadlock at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // With no grpc_shutdown() to match, gRPC's own threads end with the process, and not one by one.
  grpc_init();
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(const Endpoint& endpoint, const std::optional<MutualTls>& tls, Handler handler)
      : handler_(std::move(handler)) {
    grpc::ServerBuilder builder;
    builder.AddListeningPort((endpoint.network == "unix" ? "unix:" : "") + endpoint.address,
                             Credentials(tls));
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.RegisterAsyncGenericService(&service_);
    queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    pump_ = std::jthread([this] { Pump(*queue_); });
    if (server_) acceptor_ = std::jthread([this] { Accept(); });
  }

  ~GrpcServer() override {
    if (server_) {
      server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
      acceptor_.join();
    }
    queue_->Shutdown();
  }

  bool listening() const { return server_ != nullptr; }

 private:
  // Returns once the server has shut down and every call has ended.
  void Accept() {
    std::list<std::future<void>> calls;
    while (true) {
      auto stream = std::make_unique<Stream>();
      const bool arrived = Await([&](void* tag) {
        service_.RequestCall(&stream->context, &stream->messages, queue_.get(), queue_.get(), tag);
      });
      if (!arrived) return;
      calls.remove_if([](const std::future<void>& call) {
        return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      // The server cannot shut down while a stream exists, so the call's own thread destroys it.
      calls.push_back(std::async(std::launch::async, [this, stream = std::move(stream)]() mutable {
        std::exchange(stream, nullptr)->Serve(handler_);
      }));
    }
  }

  Handler handler_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread pump_;
  std::jthread acceptor_;
};

}  // namespace

Result<std::unique_ptr<RpcServer>> RpcServer::Start(const Endpoint& endpoint,
                                                    const std::optional<MutualTls>& tls,
                                                    Handler handler) {
  PrepareGrpc();
  auto server = std::make_unique<GrpcServer>(endpoint, tls, std::move(handler));
  if (server->listening()) return server;
  return Fail(ErrorCode::kFailed, "cannot listen on {}{}", endpoint.address,
              tls ? ", or the certificate in PLUGIN_CLIENT_CERT is unusable" : "");
}

}  // namespace flux::tfserver
