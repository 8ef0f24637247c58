#include "internal/source/repository.h"

#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/crypto/known_hosts.h"
#include "internal/source/ref_choice.h"

namespace flux::source {
namespace {

using document::Node;

bool LacksPin(const git::Access& access) {
  return access.url.scheme == "ssh" && access.ssh.known_hosts.empty();
}

bool IsSameSshServer(const git::Access& a, const git::Access& b) {
  return a.url.scheme == "ssh" && b.url.scheme == "ssh" && a.url.host == b.url.host &&
         a.url.EffectivePort() == b.url.EffectivePort();
}

}  // namespace

bool NeedsStoredHostKeys(const GitSettings& settings) {
  return LacksPin(settings.push) || LacksPin(settings.cluster_access());
}

void ConnectEarly(const GitSettings& settings, const OpenRemote& open_remote) {
  // The handshake needs no key, and unlocking one is slow.
  git::Access access{.url = settings.push.url, .proxy_url = settings.push.proxy_url};
  access.ssh.host_key_algorithms = settings.push.ssh.host_key_algorithms;
  if (access.url.scheme != "ssh") return;
  if (const auto remote = open_remote(access, {})) (*remote)->ConnectEarly();
}

Revision RevisionOf(const git::Snapshot& snapshot) {
  return {snapshot.files, snapshot.checkout, snapshot.submodule_at, snapshot.commit};
}

Result<Repository> Repository::Open(const GitSettings& settings, OpenRemote open_remote,
                                    StoredHostKeys host_keys) {
  Repository repository;
  repository.settings_ = &settings;
  repository.open_remote_ = std::move(open_remote);
  repository.host_keys_ = std::move(host_keys);
  repository.remote_ = TRY(
      WithSummary("Invalid Git settings",
                  repository.open_remote_(repository.Pinned(settings.push), settings.committer)));
  return repository;
}

Result<Branch> Repository::ReadBranch(const Context& context) const {
  if (!is_configured()) {
    const auto no_files = std::make_shared<MemoryFiles>(FileMap());
    return Branch{.tip = {no_files, no_files}, .exists = true};
  }
  Log(LogLevel::kInfo, "reading branch {} of {}", settings_->branch, SyncUrl(settings_->push));
  const git::BranchTip tip =
      TRY(WithSummary(kCannotReadGit, remote_->ReadBranch(context, settings_->branch)));
  return Branch{settings_->branch, RevisionOf(tip.snapshot), tip.exists};
}

Result<Branch> Repository::ReadBranchAt(const Context& context, std::string_view commit) const {
  const git::Snapshot snapshot =
      TRY(WithSummary(kCannotReadGit, remote_->ReadCommit(context, commit)));
  return Branch{settings_->branch, RevisionOf(snapshot), /*exists=*/true};
}

bool Repository::IsFollowedBy(const Node& source) const {
  if (!is_configured()) return false;
  const std::string key = RepositoryKey(source["spec"]["url"].AsString());
  return (key == RepositoryKey(SyncUrl(settings_->push)) ||
          key == RepositoryKey(SyncUrl(settings_->cluster_access()))) &&
         RefChoice::Of(source).IsBranch(settings_->branch);
}

Result<std::shared_ptr<git::Remote>> Repository::OpenForReading(const git::Access& access) const {
  return open_remote_(Pinned(access), {});
}

Result<std::string> Repository::KnownHosts(const Context& context, const git::Access& access,
                                           git::OutdatedPins outdated) const {
  // The keys that were verified are those of the connection that the provider pushes through.
  const bool same_server = LacksPin(access) && IsSameSshServer(access, settings_->push);
  const std::shared_ptr<git::Remote> remote = same_server ? remote_ : TRY(OpenForReading(access));
  return remote->KnownHosts(context, LacksPin(access) ? outdated : git::OutdatedPins::kKeep);
}

Result<std::string> Repository::HostKeysToRecord(const Context& context,
                                                 bool manages_secret) const {
  if (!is_configured()) return "";
  const git::Access& push = settings_->push;
  if (!LacksPin(push) || (manages_secret && IsSameSshServer(push, settings_->cluster_access())))
    return "";
  // If the pin is in a Secret that someone else manages, that owner may change the keys.
  const std::string pin = Pinned(push).ssh.known_hosts;
  if (!pin.empty() && pin != host_keys_.from_state) return "";
  return WithSummary(kCannotReadGit, remote_->KnownHosts(context, git::OutdatedPins::kKeep));
}

git::Access Repository::Pinned(git::Access access) const {
  if (!LacksPin(access) || !live_secret()) return access;
  for (const std::string& recorded :
       {Base64Decode((*live_secret())["data"]["known_hosts"].AsString()).value_or(""),
        host_keys_.from_state}) {
    const auto keys = crypto::TrustedHostKeys(
        recorded, crypto::KnownHostName(access.url.host, access.url.EffectivePort()));
    // Host keys that cannot be parsed are passed on, so that they are refused and not ignored.
    if (keys && keys->empty()) continue;
    access.ssh.known_hosts = recorded;
    break;
  }
  return access;
}

}  // namespace flux::source
