#include "internal/git/ssh_session.h"

#include <libssh2.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "internal/base/strings.h"
#include "internal/crypto/ssh_wire.h"

namespace flux::git {
namespace {

using std::chrono::seconds;

// Git's services send a keep-alive every five seconds while they work.
constexpr seconds kLongestSilence(60);
constexpr seconds kLongestIdle(30);
constexpr size_t kMaxOpeningBytes = 64 << 10;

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

std::vector<std::string> Supported(LIBSSH2_SESSION* session, int method) {
  const char** names = nullptr;
  const int count = libssh2_session_supported_algs(session, method, &names);
  if (count <= 0) return {};
  std::vector<std::string> supported(names, names + count);
  libssh2_free(session, static_cast<void*>(names));
  return supported;
}

// Without the names that only signal an extension.
std::vector<std::string> RealAlgorithms(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with("ext-info-") || name.starts_with("kex-strict-");
  });
  return names;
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
    session_->Flush();
  }

  // Sends both requests at once, and leaves the answer to the second for Read().
  Status Start(const Context& context, const std::string& command, bool ask_version_2) {
    const auto ask = [&] { return libssh2_channel_setenv(channel_, "GIT_PROTOCOL", "version=2"); };
    // The answers look alike, so the first must not arrive while the second request is being made.
    session_->holding_replies_ = true;
    const bool asked = ask_version_2 && ask() == LIBSSH2_ERROR_EAGAIN;
    starting_ = libssh2_channel_exec(channel_, command.c_str()) == LIBSSH2_ERROR_EAGAIN;
    session_->holding_replies_ = false;
    if (!starting_) return session_->Lost("starting Git on the server");
    // The greeting shows whether the server agreed. If it never answers, this takes the next
    // answer.
    if (asked) TRY(session_->Await(context, ask));
    return {};
  }

  Status Exchange(const Context& context, std::string_view request,
                  const PacketHandler& reply) override {
    TRY(Write(context, request));
    return ReadReply(context, reply);
  }

  // Some servers do not look at a pack until their input has ended.
  Status Finish(const Context& context, std::string_view request,
                const PacketHandler& reply) override {
    TRY(Write(context, request));
    TRY(session_->Await(context, [&] { return libssh2_channel_send_eof(channel_); }));
    return ReadReply(context, reply);
  }

  bool stateless() const override { return false; }

  Status Read(const Context& context, ErrorCode refusal, const PacketHandler& handler) {
    PacketReader reader(handler);
    std::string buffer(64 << 10, '\0');
    std::string complaint;
    while (!reader.done()) {
      const std::ptrdiff_t count = TRY(session_->Await(context, [&]() -> std::ptrdiff_t {
        if (WasDenied()) return LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED;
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
  Status Write(const Context& context, std::string_view request) {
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
    return {};
  }

  Status ReadReply(const Context& context, const PacketHandler& reply) {
    starting_ = false;
    TRY(Read(context, ErrorCode::kUnavailable, reply));
    // Asking now saves the next command a round trip. It is not asked sooner, in case the server
    // hangs up on a second channel.
    session_->OpenNextChannel();
    session_->Flush();
    return {};
  }

  // Whether the server has now refused to run the command.
  bool WasDenied() {
    if (!starting_) return false;
    const int answer = libssh2_channel_exec(channel_, "");  // resumes the call that Start() made
    starting_ = answer == LIBSSH2_ERROR_EAGAIN;
    return answer == LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED;
  }

  std::shared_ptr<SshSession> session_;
  LIBSSH2_CHANNEL* channel_;
  bool starting_ = false;  // the request to run the command has had no answer
  bool at_rest_ = false;   // between exchanges, where a flush tells the service to end
};

SshSession::SshSession(Tunnel tunnel) : tunnel_(std::move(tunnel)) {
  [[maybe_unused]] static const int kInitialised = libssh2_init(0);
  session_ = libssh2_session_init_ex(nullptr, nullptr, nullptr, this);
  libssh2_session_set_blocking(session_, 0);
  const auto send =
      +[](libssh2_socket_t, const void* data, size_t size, int, void** state) -> std::ptrdiff_t {
    auto& self = *static_cast<SshSession*>(*state);
    if (self.lost_) return -EPIPE;
    self.outbox_.append(static_cast<const char*>(data), size);
    return static_cast<std::ptrdiff_t>(size);
  };
  const auto receive =
      +[](libssh2_socket_t, void* data, size_t size, int, void** state) -> std::ptrdiff_t {
    auto& self = *static_cast<SshSession*>(*state);
    if (self.lost_ || self.holding_replies_) return self.lost_ ? -EPIPE : -EAGAIN;
    const std::ptrdiff_t count = self.Moved(self.tunnel_.Receive(data, size));
    if (count > 0 && self.first_bytes_ && self.first_bytes_->size() < kMaxOpeningBytes)
      self.first_bytes_->append(static_cast<const char*>(data), count);
    return count;
  };
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_SEND,
                                reinterpret_cast<libssh2_cb_generic*>(send));
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_RECV,
                                reinterpret_cast<libssh2_cb_generic*>(receive));
}

SshSession::~SshSession() {
  if (host_key() != crypto::SshPublicKey()) libssh2_session_disconnect(session_, "done");
  Flush();
  lost_ = true;  // so that freeing waits for nothing
  libssh2_session_free(session_);
}

Result<std::shared_ptr<SshSession>> SshSession::Start(const Context& context, Tunnel tunnel,
                                                      const std::string& host_key_algorithms,
                                                      SshOpening& opening) {
  auto self = std::make_shared<SshSession>(std::move(tunnel));
  libssh2_session_method_pref(self->session_, LIBSSH2_METHOD_HOSTKEY, host_key_algorithms.c_str());
  const auto socket = static_cast<libssh2_socket_t>(self->tunnel_.socket());
  self->first_bytes_ = "";
  const Result<std::ptrdiff_t> awaited =
      self->Await(context, [&] { return libssh2_session_handshake(self->session_, socket); });
  opening = ParseSshOpening(std::exchange(self->first_bytes_, std::nullopt).value_or(""));
  if (TRY(awaited) == 0) return self;
  if (*awaited == LIBSSH2_ERROR_KEX_FAILURE)
    return self->ExplainMismatch(opening, host_key_algorithms);
  if (!opening.speaks_ssh && !opening.notice.empty()) {
    return Fail(ErrorCode::kUnavailable, "the server did not begin SSH, and said: {}",
                opening.notice);
  }
  return self->Lost("exchanging keys");
}

std::unexpected<Error> SshSession::ExplainMismatch(const SshOpening& opening,
                                                   const std::string& host_key_algorithms) {
  const std::vector<std::string_view> asked = Split(host_key_algorithms, ',');
  const struct {
    std::string_view kind;
    std::vector<std::string> theirs;
    std::vector<std::string> ours;
  } choices[] = {
      {"key exchange", RealAlgorithms(opening.key_exchanges),
       RealAlgorithms(Supported(session_, LIBSSH2_METHOD_KEX))},
      {"host key", opening.host_key_algorithms, {asked.begin(), asked.end()}},
      {"cipher", opening.ciphers, Supported(session_, LIBSSH2_METHOD_CRYPT_CS)},
      {"MAC", opening.macs, Supported(session_, LIBSSH2_METHOD_MAC_CS)},
  };
  for (const auto& [kind, theirs, ours] : choices) {
    if (theirs.empty() || std::ranges::find_first_of(theirs, ours) != theirs.end()) continue;
    return Fail(ErrorCode::kInvalid,
                "the SSH server shares no {} algorithm with the provider. It accepts only {}. "
                "Enable one of the provider's on the server, or use HTTPS. Those offered were {}",
                kind, ServerWords(Join(theirs, ", ")), Join(ours, ", "));
  }
  return Fail(ErrorCode::kInvalid, "the SSH server and the provider cannot agree on algorithms");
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
                                                      bool ask_version_2, ErrorCode refusal,
                                                      const PacketHandler& greeting) {
  TRY(Await(context, [&] { return OpenNextChannel(); }));
  if (next_channel_ == nullptr) return Lost("opening a channel");
  auto channel =
      std::make_unique<Channel>(shared_from_this(), std::exchange(next_channel_, nullptr));
  TRY(channel->Start(context, command, ask_version_2));
  TRY(channel->Read(context, refusal, greeting));
  return channel;
}

int SshSession::OpenNextChannel() {
  if (next_channel_ == nullptr) next_channel_ = libssh2_channel_open_session(session_);
  return next_channel_ != nullptr ? 0 : libssh2_session_last_errno(session_);
}

void SshSession::Flush() {
  while (!outbox_.empty() && !lost_) {
    const std::ptrdiff_t sent = Moved(tunnel_.Send(outbox_.data(), outbox_.size()));
    if (sent <= 0) return;
    outbox_.erase(0, sent);
  }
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
    Flush();
    if (result != LIBSSH2_ERROR_EAGAIN) return result;
    if (lost_) return LIBSSH2_ERROR_SOCKET_DISCONNECT;
    // What has just arrived may be waiting in libssh2's queue, and no longer in the socket.
    if (last_traffic_ != before) continue;
    tunnel_.Wait(outbox_.empty() ? os::Direction::kReceive : os::Direction::kSend);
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
