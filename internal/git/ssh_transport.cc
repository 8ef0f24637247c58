// Git over SSH: whom to trust, whom to be, and what to run.
#include <algorithm>

#include "internal/base/environment.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/known_hosts.h"
#include "internal/git/ssh_session.h"
#include "internal/http/proxy.h"

namespace flux::git {
namespace {

using crypto::SshPublicKey;
using Names = std::vector<std::string>;

// Few enough tries that a server's limit on failures for one connection is not reached.
constexpr std::chrono::seconds kNewKeyPause(2);

Names AllHostKeyAlgorithms() {
  return {"ssh-ed25519",
          "ecdsa-sha2-nistp256",
          "ecdsa-sha2-nistp384",
          "ecdsa-sha2-nistp521",
          "rsa-sha2-512",
          "rsa-sha2-256",
          "ssh-rsa"};
}

bool HasKeyFor(const std::vector<SshPublicKey>& keys, std::string_view algorithm) {
  const std::string_view type = algorithm.starts_with("rsa-") ? "ssh-rsa" : algorithm;
  return std::ranges::count(keys, type, &SshPublicKey::Type) > 0;
}

Result<Names> ChooseHostKeyAlgorithms(Names wanted) {
  Names all = AllHostKeyAlgorithms();
  if (wanted.empty()) return all;
  // Certificates, security keys and DSA are real algorithms, which a list may name among others.
  std::erase_if(wanted, [](const std::string& name) {
    return name.ends_with("@openssh.com") || name == "ssh-dss";
  });
  const auto unknown = std::ranges::find_if(
      wanted, [&](const std::string& name) { return std::ranges::count(all, name) == 0; });
  if (unknown == wanted.end() && !wanted.empty()) return wanted;
  return Fail(ErrorCode::kInvalid, "{}. Choose from {}",
              wanted.empty() ? "none of those given is a supported host key algorithm"
                             : Quote(*unknown) + " is not a supported host key algorithm",
              Join(all, ", "));
}

// The repository's path as one word for the server's shell. "/~user/x" is in that user's home.
Result<std::string> QuotedPath(const Url& url) {
  std::string path = TRY(PercentDecode(url.path));
  if (HasControlCharacter(path)) {
    return Fail(ErrorCode::kInvalid, "the repository's path has a control character");
  }
  if (path.starts_with("/~")) path.erase(0, 1);
  return "'" + ReplaceAll(ReplaceAll(path, "'", "'\\''"), "!", "'\\!'") + "'";
}

struct Settings {
  Url url;
  Secret proxy_url;
  std::string host_name;  // as in known_hosts
  std::string user;
  std::string quoted_path;
  std::optional<crypto::PrivateKey> key;
  bool agent = false;
  Duration new_key_patience{};
  Names host_key_algorithms;
  std::string known_hosts;  // empty until pinned or scanned
  std::vector<SshPublicKey> trusted;
};

class SshTransport final : public Transport, private Settings {
 public:
  explicit SshTransport(Settings settings) : Settings(std::move(settings)) {}

  Result<std::unique_ptr<Conversation>> Begin(const Context& context, std::string_view service,
                                              const PacketHandler& greeting) override {
    if (!session_ || !session_->Usable()) session_ = TRY(SignIn(context));
    const bool reading = service == kUploadPack;
    bool never = false;
    return session_->Run(context, fmt::format("{} {}", service, quoted_path),
                         reading ? ask_version_2_ : never,
                         reading ? ErrorCode::kFailed : ErrorCode::kForbidden, greeting);
  }

  // A server shows one key for each handshake, so this asks for the types not yet seen until it
  // has no more.
  Result<std::string> KnownHosts(const Context& context) override {
    if (!known_hosts.empty()) return known_hosts;
    std::vector<SshPublicKey> keys = trusted;
    while (true) {
      Names unseen = AllHostKeyAlgorithms();
      std::erase_if(unseen, [&](const std::string& name) { return HasKeyFor(keys, name); });
      if (unseen.empty()) break;
      Tunnel tunnel = TRY(Tunnel::Open(context, url, proxy_url));
      const auto session = SshSession::Start(context, std::move(tunnel), Join(unseen, ","));
      if (FailedWith(session, ErrorCode::kInvalid) && !keys.empty()) break;
      keys.push_back(TRY(session)->host_key());
    }
    std::ranges::sort(keys, {}, &SshPublicKey::Type);
    for (const auto& found : keys) known_hosts += fmt::format("{} {}\n", host_name, found.Line());
    trusted = std::move(keys);
    return known_hosts;
  }

 private:
  Result<std::shared_ptr<SshSession>> Connect(const Context& context) {
    // The other algorithms come last, so that a server with no trusted key can still be described.
    Names algorithms = host_key_algorithms;
    std::ranges::stable_partition(
        algorithms, [&](const std::string& name) { return HasKeyFor(trusted, name); });
    Tunnel tunnel = TRY(Tunnel::Open(context, url, proxy_url));
    auto session = TRY(SshSession::Start(context, std::move(tunnel), Join(algorithms, ",")));
    const SshPublicKey shown = session->host_key();
    if (trusted.empty()) trusted.push_back(shown);
    if (std::ranges::count(trusted, shown) > 0) return session;
    Names expected;
    for (const auto& pin : trusted) expected.push_back(pin.Type() + " " + pin.Fingerprint());
    // Terraform wraps every line that is not indented.
    return WithSummary<std::shared_ptr<SshSession>>(
        "The Git server's host key has changed",
        Fail(
            ErrorCode::kFailed,
            "{} shows the host key {} {}, but known_hosts trusts only {}. Someone may be "
            "intercepting the connection. If the host's owner confirms the new fingerprint, accept "
            "it by putting this line in the known_hosts attribute:\n  {} {}",
            host_name, shown.Type(), shown.Fingerprint(), Join(expected, ", "), host_name,
            shown.Line()));
  }

  Result<std::vector<SshIdentity>> Identities(const Context& context) const {
    std::vector<SshIdentity> identities;
    if (key) identities.push_back(KeyIdentity(*key));
    if (key && !agent) return identities;
    const std::string socket = GetEnv("SSH_AUTH_SOCK");
    if (!socket.empty()) {
      const auto held = AgentIdentities(context, socket);
      if (held) identities.insert(identities.end(), held->begin(), held->end());
      if (!held && !key) return held;
    }
    if (!identities.empty()) return identities;
    return Fail(ErrorCode::kUnauthenticated, "no SSH private key was given, and {}",
                socket.empty() ? "there is no ssh-agent: SSH_AUTH_SOCK is not set"
                               : "the ssh-agent holds no key");
  }

  Result<std::shared_ptr<SshSession>> SignIn(const Context& context) {
    const std::vector<SshIdentity> identities = TRY(Identities(context));
    std::shared_ptr<SshSession> session;
    while (true) {
      Names tried;
      for (const SshIdentity& identity : identities) {
        if (!session || !session->Usable()) session = TRY(Connect(context));
        const Result<bool> accepted = session->Authenticate(context, user, identity);
        if (accepted.value_or(false)) {
          new_key_patience = {};
          return session;
        }
        // A server hangs up after several wrong keys, and that too is a refusal.
        if (tried.empty() || !FailedWith(accepted, ErrorCode::kUnavailable)) TRY(accepted);
        tried.push_back(identity.description);
      }
      const std::string refusal = fmt::format("{} did not accept {} for the user {}", host_name,
                                              Join(tried, " or "), Quote(user));
      if (!key || new_key_patience <= Duration::zero()) {
        return Fail(ErrorCode::kUnauthenticated,
                    "{}. Check the user name, and that the key is authorised for the repository",
                    refusal);
      }
      new_key_patience -= kNewKeyPause;
      TRY(While(refusal, context.Sleep(kNewKeyPause)));
    }
  }

  std::shared_ptr<SshSession> session_;
  bool ask_version_2_ = true;
};

}  // namespace

Result<std::unique_ptr<Transport>> NewSshTransport(const Access& access) {
  const SshAccess& ssh = access.ssh;
  Settings settings{.url = access.url,
                    .proxy_url = access.proxy_url,
                    .host_name = crypto::KnownHostName(access.url.host, access.url.EffectivePort()),
                    .user = ssh.username.empty() ? access.url.user : ssh.username,
                    .agent = ssh.agent,
                    .new_key_patience = ssh.new_key_patience,
                    .known_hosts = crypto::CleanKeyText(ssh.known_hosts)};
  if (settings.user.empty()) settings.user = "git";
  TRY(http::ChooseProxy(access.proxy_url, access.url));
  settings.quoted_path = TRY(QuotedPath(access.url));
  settings.host_key_algorithms = TRY(ChooseHostKeyAlgorithms(ssh.host_key_algorithms));
  if (!ssh.private_key.empty()) {
    settings.key = TRY(
        While("reading the SSH key", crypto::PrivateKey::Parse(ssh.private_key, ssh.passphrase)));
  }
  if (!settings.known_hosts.empty()) {
    if (!settings.known_hosts.ends_with('\n')) settings.known_hosts += '\n';
    settings.trusted = TRY(crypto::TrustedHostKeys(settings.known_hosts, settings.host_name));
    if (settings.trusted.empty()) {
      return Fail(
          ErrorCode::kInvalid,
          "known_hosts trusts no key for {}. `ssh-keyscan -p {} {}` prints the lines to add",
          settings.host_name, access.url.EffectivePort(), access.url.host);
    }
  }
  return std::make_unique<SshTransport>(std::move(settings));
}

}  // namespace flux::git
