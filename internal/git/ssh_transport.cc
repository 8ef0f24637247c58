// Git over SSH: whom to trust, whom to be, and what to run.
#include <algorithm>
#include <map>

#include "internal/base/os/sockets.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/crypto/known_hosts.h"
#include "internal/git/flux_known_hosts.h"
#include "internal/git/host_key_probe.h"
#include "internal/git/ssh_handshake.h"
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
  return std::ranges::count(keys, HostKeyType(algorithm), &SshPublicKey::Type) > 0;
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
Result<std::string> QuotedPath(const Url& url, bool is_relative) {
  std::string path = TRY(PercentDecode(url.path));
  if (HasControlCharacter(path)) {
    return Fail(ErrorCode::kInvalid, "the repository's path has a control character");
  }
  if (is_relative || url.path.starts_with("/~")) path.erase(0, 1);
  if (path.starts_with('-')) path.insert(0, "./");  // or Git would take it for an option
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
  bool flux_offers_those_algorithms = false;  // the user chose them, so source-controller gets them
  std::string known_hosts;                    // empty unless pinned
  std::vector<SshPublicKey> trusted;
};

class SshTransport final : public Transport, private Settings {
 public:
  SshTransport(Settings settings, std::shared_ptr<EarlyHandshake> early)
      : Settings(std::move(settings)), early_(std::move(early)) {}

  Result<std::unique_ptr<Conversation>> Begin(const Context& context, std::string_view service,
                                              const PacketHandler& greeting) override {
    const bool reading = service == kUploadPack;
    bool greeted = false;
    const auto run = [&] {
      return session_->Run(context, fmt::format("{} {}", service, quoted_path), reading,
                           reading ? ErrorCode::kFailed : ErrorCode::kForbidden,
                           [&](const Packet& packet) {
                             greeted = true;
                             return greeting(packet);
                           });
    };
    // A kept connection may have died, and some servers run only one command on each.
    if (session_ && session_->Usable()) {
      auto conversation = run();
      if (greeted || !FailedWith(conversation, ErrorCode::kUnavailable)) return conversation;
    }
    session_.reset();
    session_ = TRY(SignIn(context));
    // With no key pinned this is a first contact, and an apply will go on to ask for KnownHosts().
    if (known_hosts.empty() && key && accepted_->public_key == key->public_key())
      StartProbes(AllHostKeyAlgorithms());
    return run();
  }

  Result<std::string> KnownHosts(const Context& context, OutdatedPins outdated) override {
    std::string& for_flux = known_hosts_for_flux_[outdated];
    if (for_flux.empty())
      for_flux = TRY(known_hosts.empty() ? ScanAll(context) : AdjustPins(context, outdated));
    return for_flux;
  }

  void ConnectEarly() const override { early_->Begin(RouteWith(host_key_algorithms)); }

 private:
  SshRoute RouteWith(Names algorithms) const { return {url, proxy_url, std::move(algorithms)}; }

  Result<std::string> ScanAll(const Context& context) {
    TRY(Scan(context, AllHostKeyAlgorithms()));
    trusted = server_->shown;
    std::ranges::sort(trusted, {}, &SshPublicKey::Type);
    std::string lines;
    for (const SshPublicKey& found : trusted)
      lines += fmt::format("{} {}\n", host_name, found.Line());
    return lines;
  }

  Result<std::string> AdjustPins(const Context& context, OutdatedPins outdated) {
    const bool drops = outdated == OutdatedPins::kDrop;
    const HostKeyDoubts doubts = TRY(FindDoubts(known_hosts, host_name));
    const bool may_choose_unpinned =
        flux_offers_those_algorithms && !HasKeyFor(trusted, host_key_algorithms.front());
    if (doubts.empty() && !may_choose_unpinned && !drops)
      return KnownHostsForFlux(known_hosts, host_name, std::nullopt);
    const Status scanned =
        Scan(context, drops ? AllHostKeyAlgorithms() : doubts.types_with_several_keys);
    // It may be a server that only the cluster can reach.
    if (outage_ == Outage::kUnreached && (FailedWith(scanned, ErrorCode::kUnavailable) ||
                                          FailedWith(scanned, ErrorCode::kProxyRefused))) {
      return KnownHostsForFlux(known_hosts, host_name, std::nullopt);
    }
    TRY(scanned);
    const auto chosen = std::ranges::find_first_of(host_key_algorithms, server_->algorithms);
    if (may_choose_unpinned && chosen != host_key_algorithms.end() &&
        !HasKeyFor(trusted, *chosen)) {
      return Fail(ErrorCode::kInvalid,
                  "hostkey_algos would make Flux ask {} for its {} key, which known_hosts lacks. "
                  "Add that key to known_hosts, or take the algorithm out of hostkey_algos",
                  host_name, *chosen);
    }
    return KnownHostsForFlux(
        drops ? TRY(WithoutOutdatedKeys(known_hosts, host_name, *server_)) : known_hosts, host_name,
        server_);
  }

  // Puts in `server_` its key of each of these types that it has.
  Status Scan(const Context& context, const Names& types) {
    if (!server_) {
      const std::shared_ptr<SshSession> first = TRY(Connect(context));
      if (key && first->Authenticate(context, user, KeyIdentity(*key)).value_or(false)) {
        accepted_ = KeyIdentity(*key);
        session_ = first;
      }
    }
    for (const std::string& type : StartProbes(types)) {
      const HostKeyProbe::Sighting sighting = TRY(probes_.at(type).Await(context));
      NoteOutage(sighting.opening);
      if (!sighting.key) probes_.erase(type);  // so that the next attempt asks again
      server_->shown.push_back(TRY(sighting.key));
    }
    return {};
  }

  // Returns those of the types that the server has and has not shown. Each then has a probe.
  Names StartProbes(const Names& types) {
    std::map<std::string, Names> unseen;  // each type's algorithms
    for (const std::string& algorithm : AllHostKeyAlgorithms()) {
      const std::string type = HostKeyType(algorithm);
      if (std::ranges::count(server_->algorithms, algorithm) > 0 &&
          std::ranges::count(types, type) > 0 && !HasKeyFor(server_->shown, type)) {
        unseen[type].push_back(algorithm);
      }
    }
    // A security key would want a touch for each.
    const bool signs_in = accepted_ && !accepted_->public_key.Type().starts_with("sk-");
    Names probed;
    for (const auto& [type, algorithms] : unseen) {
      probes_.try_emplace(type, RouteWith(algorithms), user, signs_in ? accepted_ : std::nullopt);
      probed.push_back(type);
    }
    return probed;
  }

  void NoteOutage(const SshOpening& opening) {
    if (opening.IsTurnedAway()) {
      outage_ = Outage::kBusy;
    } else if (opening.speaks_ssh || outage_ == Outage::kBusy) {
      outage_ = Outage::kFaltering;
    }
  }

  Result<std::shared_ptr<SshSession>> Connect(const Context& context) {
    Handshake handshake = early_->Take(context, RouteWith(host_key_algorithms));
    if (!handshake.session || !(*handshake.session)->Usable() ||
        (!trusted.empty() && std::ranges::count(trusted, (*handshake.session)->host_key()) == 0)) {
      // The other algorithms come last, so that a server with no trusted key can still be
      // described.
      Names algorithms = host_key_algorithms;
      std::ranges::stable_partition(
          algorithms, [&](const std::string& name) { return HasKeyFor(trusted, name); });
      handshake = ShakeHands(context, RouteWith(std::move(algorithms)));
    }
    NoteOutage(handshake.opening);
    auto session = TRY(handshake.session);
    const SshPublicKey shown = session->host_key();
    if (trusted.empty()) trusted.push_back(shown);
    if (std::ranges::count(trusted, shown) > 0) {
      if (!server_) server_ = {std::move(handshake.opening.host_key_algorithms), {shown}};
      return session;
    }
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
    const std::string socket = os::SshAgentPath();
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
          accepted_ = identity;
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

  const std::shared_ptr<EarlyHandshake> early_;
  std::shared_ptr<SshSession> session_;  // signed in
  std::optional<SshIdentity> accepted_;
  std::optional<ServerKeys> server_;
  std::map<std::string, HostKeyProbe> probes_;  // by type of key
  std::map<OutdatedPins, std::string> known_hosts_for_flux_;
};

}  // namespace

Result<std::unique_ptr<Transport>> NewSshTransport(const Access& access,
                                                   std::shared_ptr<EarlyHandshake> early) {
  const SshAccess& ssh = access.ssh;
  Settings settings{.url = access.url,
                    .proxy_url = access.proxy_url,
                    .host_name = crypto::KnownHostName(access.url.host, access.url.EffectivePort()),
                    .user = ssh.username.empty() ? access.url.user : ssh.username,
                    .agent = ssh.agent,
                    .new_key_patience = ssh.new_key_patience,
                    .flux_offers_those_algorithms = !ssh.host_key_algorithms.empty(),
                    .known_hosts = crypto::CleanKeyText(ssh.known_hosts)};
  if (settings.user.empty()) settings.user = "git";
  TRY(http::ChooseProxy(access.proxy_url, access.url));
  settings.quoted_path = TRY(QuotedPath(access.url, ssh.relative_path));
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
  return std::make_unique<SshTransport>(std::move(settings), std::move(early));
}

}  // namespace flux::git
