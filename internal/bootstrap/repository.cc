#include "internal/bootstrap/repository.h"

#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/cluster/access.h"
#include "internal/cluster/objects.h"
#include "internal/crypto/known_hosts.h"

namespace flux::bootstrap {
namespace {

bool LacksPin(const git::Access& access) {
  return access.url.scheme == "ssh" && access.ssh.known_hosts.empty();
}

bool IsSameSshServer(const git::Access& a, const git::Access& b) {
  return a.url.scheme == "ssh" && b.url.scheme == "ssh" && a.url.host == b.url.host &&
         a.url.EffectivePort() == b.url.EffectivePort();
}

}  // namespace

std::string SyncUrl(const git::Access& access) {
  Url url = access.url;
  const std::string& username = access.ssh.username;
  if (url.scheme != "ssh") {
    url.user.clear();
  } else if (!username.empty() && username != "git") {
    url.user = username;
  } else if (url.user.empty()) {
    url.user = "git";
  }
  return url.ToString();
}

bool IsAnonymous(const git::Access& access) {
  return access.url.scheme != "ssh" && access.url.password.empty() &&
         access.http == git::HttpAccess();
}

Result<Repository> Repository::Open(const Task& task, const std::string& namespace_name,
                                    const std::string& secret_name, std::string noted_host_keys) {
  const GitSettings& settings = task.environment.git;
  Repository repository;
  repository.noted_host_keys_ = std::move(noted_host_keys);
  if (LacksPin(settings.push) || LacksPin(settings.cluster_access())) {
    repository.live_secret_ =
        TRY(WithSummary(kCannotReadCluster,
                        cluster::GetOrNull(task, cluster::SecretRef(namespace_name, secret_name))));
  }
  const git::Access push = repository.Pinned(settings.push);
  repository.remote_ = TRY(
      WithSummary("Invalid Git settings", task.environment.open_remote(push, settings.committer)));
  return repository;
}

Result<git::BranchTip> Repository::ReadTip(const Task& task) const {
  const GitSettings& settings = task.environment.git;
  Log(LogLevel::kInfo, "reading branch {} of {}", settings.branch, SyncUrl(settings.push));
  return WithSummary(kCannotReadGit, remote_->ReadBranch(task.context, settings.branch));
}

Result<git::CommitOutcome> Repository::Commit(const Task& task,
                                              const git::ChangeFunction& change) const {
  const GitSettings& settings = task.environment.git;
  const auto with_appendix = [&](const git::BranchTip& tip) {
    Result<git::Change> decided = change(tip);
    if (decided && !settings.message_appendix.empty()) {
      decided->message += "\n\n" + settings.message_appendix;
    }
    return decided;
  };
  git::CommitOutcome outcome = TRY(
      WithSummary(kCannotWriteGit, remote_->Commit(task.context, settings.branch, with_appendix)));
  Log(LogLevel::kInfo, "{} commit {} on branch {}",
      outcome.pushed ? "pushed" : "nothing to push to", outcome.snapshot.commit, settings.branch);
  return outcome;
}

Status Repository::CheckWriteAccess(const Task& task) const {
  return WithSummary(kCannotWriteGit, remote_->CheckWriteAccess(task.context));
}

git::Access Repository::Pinned(git::Access access) const {
  if (!LacksPin(access) || !live_secret_) return access;
  for (const std::string& recorded :
       {Base64Decode((*live_secret_)["data"]["known_hosts"].AsString()).value_or(""),
        noted_host_keys_}) {
    const auto keys = crypto::TrustedHostKeys(
        recorded, crypto::KnownHostName(access.url.host, access.url.EffectivePort()));
    // A pin that cannot be read is passed on, to be refused rather than silently replaced.
    if (keys && keys->empty()) continue;
    access.ssh.known_hosts = recorded;
    break;
  }
  return access;
}

Result<std::string> Repository::HostKeysToNote(const Task& task, const Spec& spec) const {
  const GitSettings& settings = task.environment.git;
  const bool goes_in_secret =
      spec.manage_source_secret && IsSameSshServer(settings.push, settings.cluster_access());
  if (!LacksPin(settings.push) || goes_in_secret) return "";
  // The Secret is someone else's, who may change its keys.
  const std::string pin = Pinned(settings.push).ssh.known_hosts;
  if (!pin.empty() && pin != noted_host_keys_) return "";
  return WithSummary(kCannotReadGit, remote_->KnownHosts(task.context));
}

Result<std::string> Repository::KnownHosts(const Task& task, const git::Access& access) const {
  const GitSettings& settings = task.environment.git;
  // The connection that we push through is the one whose keys were verified.
  const bool same_server = LacksPin(access) && IsSameSshServer(access, settings.push);
  const std::shared_ptr<git::Remote> remote =
      same_server ? remote_ : TRY(task.environment.open_remote(Pinned(access), {}));
  return remote->KnownHosts(task.context);
}

}  // namespace flux::bootstrap
