#include "internal/git/pool.h"

#include "internal/git/network_remote.h"
#include "internal/git/ssh_handshake.h"

namespace flux::git {
namespace {

// Safe to show and to store. Over HTTP even the user name may be a token.
std::string WithoutCredentials(Url url) {
  if (url.scheme != "ssh") url.user.clear();
  return url.ToString();
}

}  // namespace

struct Pool::State {
  struct Opened {
    Access access;
    Committer committer;
    std::shared_ptr<Repository> repository;
    std::shared_ptr<Remote> remote;
  };

  std::string cache_directory;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<SharedState>> shared_by_url;
  std::map<std::string, std::shared_ptr<EarlyHandshake>> handshakes_by_url;
  std::vector<Opened> opened;
};

Pool::Pool(std::string cache_directory) : state_(std::make_unique<State>()) {
  state_->cache_directory = std::move(cache_directory);
}

Pool::~Pool() = default;

Result<std::shared_ptr<Remote>> Pool::Open(const Access& access, const Committer& committer) {
  const std::lock_guard lock(state_->mutex);
  std::shared_ptr<Repository> repository;
  for (const State::Opened& earlier : state_->opened) {
    if (earlier.access != access) continue;
    if (earlier.committer == committer) return earlier.remote;
    repository = earlier.repository;
  }
  const std::string name = WithoutCredentials(access.url);
  CommitWriter writer = TRY(CommitWriter::Create(committer));
  if (!repository) {
    std::shared_ptr<EarlyHandshake>& early = state_->handshakes_by_url[name];
    if (!early) early = std::make_shared<EarlyHandshake>();
    auto transport =
        TRY(access.url.scheme == "ssh" ? NewSshTransport(access, early) : NewHttpTransport(access));
    std::shared_ptr<SharedState>& shared = state_->shared_by_url[name];
    if (!shared) shared = std::make_shared<SharedState>(PackCache(state_->cache_directory, name));
    repository = std::make_shared<Repository>(std::move(transport), shared);
  }
  auto remote = NewNetworkRemote(name, repository, std::move(writer));
  state_->opened.push_back({access, committer, repository, remote});
  return remote;
}

}  // namespace flux::git
