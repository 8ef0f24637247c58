#include "internal/git/ssh_session.h"

#include <libssh2.h>

#include <cerrno>
#include <cstdlib>

#include "internal/crypto/ssh_wire.h"

namespace flux::git {
namespace {

using std::chrono::seconds;

// Git's services send a keep-alive every five seconds while they work.
constexpr seconds kLongestSilence(60);
constexpr seconds kLongestIdle(30);
constexpr seconds kEnvironmentTimeout(5);

struct Signing {
  const Context& context;
  const SshIdentity& identity;
  Status status;
};

// libssh2 chooses the algorithm, and names it only inside the data to sign (RFC 4252, section 7).
std::string_view AlgorithmIn(std::string_view request) {
  crypto::SshReader reader(request);
  reader.String();  // the session's id
  reader.Bytes(1);
  for (int field = 0; field < 3; ++field) reader.String();  // the user, service and method
  reader.Bytes(1);
  return reader.String();
}

int Sign(LIBSSH2_SESSION*, unsigned char** signature, size_t* signature_size,
         const unsigned char* data, size_t size, void** state) noexcept {
  Signing& signing = *static_cast<Signing*>(*state);
  const std::string_view request(reinterpret_cast<const char*>(data), size);
  const auto encoded = signing.identity.sign(signing.context, request, AlgorithmIn(request));
  if (!encoded) {
    signing.status = std::unexpected(encoded.error());
    return -1;
  }
  // libssh2 adds the name again, and the length too unless the key is a security key's.
  crypto::SshReader reader(*encoded);
  const std::string_view bytes =
      reader.String().starts_with("sk-") ? reader.rest() : reader.String();
  *signature = static_cast<unsigned char*>(std::malloc(bytes.size() + 1));
  if (*signature == nullptr) return -1;
  *signature_size = bytes.copy(reinterpret_cast<char*>(*signature), bytes.size());
  return 0;
}

}  // namespace

class SshSession::Channel final : public Conversation {
 public:
  Channel(std::shared_ptr<SshSession> session, LIBSSH2_CHANNEL* channel)
      : session_(std::move(session)), channel_(channel) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Does not wait for the server's farewell: the session frees a channel that is still closing.
  ~Channel() override {
    if (at_rest_) libssh2_channel_write(channel_, kFlush.data(), kFlush.size());
    libssh2_channel_free(channel_);
  }

  Status Exchange(const Context& context, std::string_view request,
                  const PacketHandler& reply) override {
    if (!session_->Usable()) return Fail(ErrorCode::kUnavailable, "the SSH connection has closed");
    at_rest_ = false;
    while (!request.empty()) {
      const std::ptrdiff_t sent = TRY(session_->Await(context, [&]() -> std::ptrdiff_t {
        const std::ptrdiff_t count =
            libssh2_channel_write(channel_, request.data(), request.size());
        return count == 0 ? LIBSSH2_ERROR_EAGAIN : count;
      }));
      if (sent < 0) break;  // the reply may say why
      request.remove_prefix(sent);
    }
    return Read(context, ErrorCode::kUnavailable, reply);
  }

  bool stateless() const override { return false; }

  Status Read(const Context& context, ErrorCode refusal, const PacketHandler& handler) {
    PacketReader reader(handler);
    std::string buffer(64 << 10, '\0');
    std::string complaint;
    while (!reader.done()) {
      const std::ptrdiff_t count = TRY(session_->Await(context, [&]() -> std::ptrdiff_t {
        std::ptrdiff_t got = 0;
        while ((got = libssh2_channel_read_stderr(channel_, buffer.data(), buffer.size())) > 0) {
          CollectWords(complaint, std::string_view(buffer).substr(0, got));
        }
        got = libssh2_channel_read(channel_, buffer.data(), buffer.size());
        return got == 0 && libssh2_channel_eof(channel_) == 0 ? LIBSSH2_ERROR_EAGAIN : got;
      }));
      if (count <= 0 && !complaint.empty()) {
        server_error_ = ServerWords(complaint);
        return Fail(refusal, "the server said: {}", server_error_);
      }
      if (count <= 0) return session_->Lost("reading the reply");
      const Status fed = reader.Feed(std::string_view(buffer).substr(0, count));
      server_error_ = reader.server_error();
      TRY(fed);
    }
    at_rest_ = true;
    return {};
  }

 private:
  std::shared_ptr<SshSession> session_;
  LIBSSH2_CHANNEL* channel_;
  bool at_rest_ = false;  // between exchanges, where a flush tells the service to end
};

SshSession::SshSession(Tunnel tunnel) : tunnel_(std::move(tunnel)) {
  [[maybe_unused]] static const int kInitialised = libssh2_init(0);
  session_ = libssh2_session_init_ex(nullptr, nullptr, nullptr, this);
  libssh2_session_set_blocking(session_, 0);
  const auto send =
      +[](libssh2_socket_t, const void* data, size_t size, int, void** state) -> std::ptrdiff_t {
    auto& self = *static_cast<SshSession*>(*state);
    return self.lost_ ? -EPIPE : self.Moved(self.tunnel_.Send(data, size));
  };
  const auto receive =
      +[](libssh2_socket_t, void* data, size_t size, int, void** state) -> std::ptrdiff_t {
    auto& self = *static_cast<SshSession*>(*state);
    return self.lost_ ? -EPIPE : self.Moved(self.tunnel_.Receive(data, size));
  };
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_SEND,
                                reinterpret_cast<libssh2_cb_generic*>(send));
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_RECV,
                                reinterpret_cast<libssh2_cb_generic*>(receive));
}

SshSession::~SshSession() {
  if (host_key() != crypto::SshPublicKey()) libssh2_session_disconnect(session_, "done");
  lost_ = true;  // so that freeing waits for nothing
  libssh2_session_free(session_);
}

Result<std::shared_ptr<SshSession>> SshSession::Start(const Context& context, Tunnel tunnel,
                                                      const std::string& host_key_algorithms) {
  auto self = std::make_shared<SshSession>(std::move(tunnel));
  libssh2_session_method_pref(self->session_, LIBSSH2_METHOD_HOSTKEY, host_key_algorithms.c_str());
  const auto socket = static_cast<libssh2_socket_t>(self->tunnel_.socket());
  const std::ptrdiff_t result =
      TRY(self->Await(context, [&] { return libssh2_session_handshake(self->session_, socket); }));
  if (result == LIBSSH2_ERROR_KEX_FAILURE) {
    return Fail(ErrorCode::kInvalid,
                "the SSH server shares no key exchange, cipher or host key algorithm with the "
                "provider. The host key algorithms offered were {}",
                host_key_algorithms);
  }
  if (result != 0) return self->Lost("exchanging keys");
  return self;
}

crypto::SshPublicKey SshSession::host_key() const {
  size_t size = 0;
  const char* blob = libssh2_session_hostkey(session_, &size, nullptr);
  return {blob == nullptr ? "" : std::string(blob, size)};
}

bool SshSession::Usable() const {
  return !lost_ && SystemClock().Now() - last_traffic_ < kLongestIdle;
}

Result<bool> SshSession::Authenticate(const Context& context, const std::string& user,
                                      const SshIdentity& identity) {
  Signing signing{context, identity};
  void* state = &signing;
  const std::string& blob = identity.public_key.blob;
  const std::ptrdiff_t result = TRY(Await(context, [&] {
    return libssh2_userauth_publickey(session_, user.c_str(),
                                      reinterpret_cast<const unsigned char*>(blob.data()),
                                      blob.size(), Sign, &state);
  }));
  TRY(signing.status);
  if (result != 0 && lost_) return Lost("offering " + identity.description);
  return result == 0;
}

Result<std::unique_ptr<Conversation>> SshSession::Run(const Context& context,
                                                      const std::string& command,
                                                      bool& ask_version_2, ErrorCode refusal,
                                                      const PacketHandler& greeting) {
  LIBSSH2_CHANNEL* handle = nullptr;
  TRY(Await(context, [&] {
    handle = libssh2_channel_open_session(session_);
    return handle != nullptr ? 0 : libssh2_session_last_errno(session_);
  }));
  if (handle == nullptr) return Lost("opening a channel");
  auto channel = std::make_unique<Channel>(shared_from_this(), handle);
  if (ask_version_2) {
    // Unlike OpenSSH, libssh2 wants an answer to this, which a minimal server may never give.
    const auto answer = Await(context.WithTimeout(kEnvironmentTimeout), [&] {
      return libssh2_channel_setenv(handle, "GIT_PROTOCOL", "version=2");
    });
    TRY(context.Check());
    if (!answer || lost_) {
      ask_version_2 = false;
      return Lost("asking for version 2 of Git's protocol");
    }
  }
  if (TRY(Await(context, [&] { return libssh2_channel_exec(handle, command.c_str()); })) != 0) {
    return Lost("starting Git on the server");
  }
  TRY(channel->Read(context, refusal, greeting));
  return channel;
}

Result<std::ptrdiff_t> SshSession::Await(const Context& context,
                                         const std::function<std::ptrdiff_t()>& call) {
  const TimePoint started = SystemClock().Now();
  while (true) {
    Status alive = While("waiting for the SSH server", context.Check());
    if (SystemClock().Now() - std::max(started, last_traffic_) > kLongestSilence) {
      alive = Fail(ErrorCode::kUnavailable, "the SSH server has sent nothing for a minute");
    }
    lost_ = lost_ || !alive;  // libssh2 cannot abandon a call that it has begun
    TRY(alive);
    const TimePoint before = last_traffic_;
    const std::ptrdiff_t result = call();
    if (result != LIBSSH2_ERROR_EAGAIN) return result;
    if (lost_) return LIBSSH2_ERROR_SOCKET_DISCONNECT;
    // What has just arrived may be waiting in libssh2's queue, and no longer in the socket.
    if (last_traffic_ != before) continue;
    const bool sending =
        (libssh2_session_block_directions(session_) & LIBSSH2_SESSION_BLOCK_OUTBOUND) != 0;
    tunnel_.Wait(sending ? os::Direction::kSend : os::Direction::kReceive);
  }
}

std::unexpected<Error> SshSession::Lost(std::string_view doing) {
  char* cause = nullptr;
  const int code = libssh2_session_last_error(session_, &cause, nullptr, 0);
  const bool closed = std::exchange(lost_, true) || code == 0 || code == LIBSSH2_ERROR_EAGAIN;
  return Fail(ErrorCode::kUnavailable, "the SSH connection failed while {}: {}", doing,
              closed ? "the server closed it" : cause);
}

std::ptrdiff_t SshSession::Moved(std::ptrdiff_t count) {
  if (count > 0) last_traffic_ = SystemClock().Now();
  if (count <= 0 && count != -EAGAIN) lost_ = true;
  return count;
}

}  // namespace flux::git
