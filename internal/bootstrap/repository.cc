#include "internal/bootstrap/repository.h"

#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/bootstrap/cluster.h"
#include "internal/bootstrap/objects.h"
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
                                    const std::string& secret_name) {
  const GitSettings& settings = task.environment.git;
  Repository repository;
  if (LacksPin(settings.push) || LacksPin(settings.cluster_access())) {
    repository.live_secret_ =
        TRY(Titled(kCannotReadCluster, GetOrNull(task, SecretRef(namespace_name, secret_name))));
  }
  const git::Access push = repository.Pinned(settings.push);
  if (LacksPin(push) && !IsSameSshServer(push, settings.cluster_access())) {
    task.Warn(
        "The Git server's host key is not verified",
        fmt::format("The cluster reads from another address, so its Secret will never hold "
                    "the host keys of {}, and every run trusts whichever key it is shown. Set "
                    "git.ssh.known_hosts.",
                    push.url.Authority()));
  }
  repository.remote_ =
      TRY(Titled("Invalid Git settings", task.environment.open_remote(push, settings.committer)));
  return repository;
}

Result<git::BranchTip> Repository::ReadTip(const Task& task) const {
  const GitSettings& settings = task.environment.git;
  Log(LogLevel::kInfo, "reading branch {} of {}", settings.branch, SyncUrl(settings.push));
  return Titled(kCannotReadGit, remote_->ReadBranch(task.context, settings.branch));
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
  git::CommitOutcome outcome =
      TRY(Titled(kCannotWriteGit, remote_->Commit(task.context, settings.branch, with_appendix)));
  Log(LogLevel::kInfo, "{} commit {} on branch {}",
      outcome.pushed ? "pushed" : "nothing to push to", outcome.snapshot.commit, settings.branch);
  return outcome;
}

Status Repository::CheckWriteAccess(const Task& task) const {
  return Titled(kCannotWriteGit, remote_->CheckWriteAccess(task.context));
}

git::Access Repository::Pinned(git::Access access) const {
  if (!LacksPin(access) || !live_secret_) return access;
  std::string recorded =
      Base64Decode((*live_secret_)["data"]["known_hosts"].AsString()).value_or("");
  const auto keys = crypto::TrustedHostKeys(
      recorded, crypto::KnownHostName(access.url.host, access.url.EffectivePort()));
  // A pin that cannot be read is passed on, to be refused rather than silently replaced.
  if (!keys || !keys->empty()) access.ssh.known_hosts = std::move(recorded);
  return access;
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
