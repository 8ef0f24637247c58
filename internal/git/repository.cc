#include "internal/git/repository.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/retry.h"

namespace flux::git {
namespace {

// Files this large stay on the server until they are read, if the server can filter.
constexpr size_t kLargeFileBytes = 1 << 20;
// Each commit that we claim makes the server walk its files, and one is usually enough.
constexpr size_t kMaxHaves = 3;

std::vector<std::string> Newest(std::vector<std::string> commits) {
  std::ranges::reverse(commits);
  commits.resize(std::min(commits.size(), kMaxHaves));
  return commits;
}

}  // namespace

template <typename Attempt>
auto Repository::OnConnection(const Context& context, const Attempt& attempt)
    -> decltype(attempt()) {
  return Retry(context, {.max_attempts = 7}, [&]() -> decltype(attempt()) {
    const auto lock = TRY(connection_.Lock(context));
    return attempt();
  });
}

Result<Refs> Repository::ListRefs(const Context& context,
                                  const std::vector<std::string>& prefixes) {
  const TimePoint asked = SystemClock().Now();
  return OnConnection(context, [&]() -> Result<Refs> {
    Listing& listing = listings_[prefixes];
    if (listing.begun <= asked) {
      const TimePoint begun = SystemClock().Now();
      listing.refs = TRY(upload_pack_.ListRefs(context, prefixes));
      listing.begun = begun;
    }
    return listing.refs;
  });
}

Result<CommitLinks> Repository::ReadCommit(const Context& context, const std::string& commit) {
  const auto here = [&] { return std::ranges::count(shared_->store.Snapshots(), commit) > 0; };
  if (!here()) {
    const auto lock = TRY(shared_->fetches.Lock(context));
    if (!here()) TRY(FetchSnapshot(context, commit));
  }
  const std::string content = TRY(ReadObject(context, commit, commit, ObjectType::kCommit));
  return ParseCommit(content);
}

Result<std::string> Repository::ReadObject(const Context& context, const std::string& commit,
                                           const std::string& id, ObjectType type) {
  ObjectStore& store = shared_->store;
  Result<std::string> content = store.Read(id, type);
  if (!FailedWith(content, ErrorCode::kNotFound)) return content;

  const auto lock = TRY(shared_->fetches.Lock(context));
  const auto read_or_fetch = [&]() -> Result<std::string> {
    content = store.Read(id, type);
    if (!FailedWith(content, ErrorCode::kNotFound) || type != ObjectType::kBlob ||
        !TRY(OnConnection(context, [&] { return upload_pack_.CanAskFor(context, id); }))) {
      return content;
    }
    TRY(Fetch(context, {.object = id, .depth = 0}, ""));
    return store.Read(id, type);
  };
  const Result<std::string> fetched = read_or_fetch();
  // A small file should have been here, and one fetch is quicker than one for each that is lost.
  const bool damaged = fetched ? !content && fetched->size() < kLargeFileBytes
                               : fetched.error().code == ErrorCode::kNotFound;
  if (!damaged) return fetched;

  Log(LogLevel::kWarn, "git: object {} is missing from the cache; fetching afresh", id);
  store.Clear();
  TRY(FetchSnapshot(context, commit));
  return read_or_fetch();
}

Status Repository::FetchHistory(const Context& context, const std::string& commit, int depth) {
  const auto lock = TRY(shared_->fetches.Lock(context));
  return Fetch(context, {commit, depth, Newest(shared_->store.Snapshots()), "tree:0"}, "");
}

Status Repository::FetchSnapshot(const Context& context, const std::string& commit) {
  ObjectStore& store = shared_->store;
  for (const int depth : {8, 64, 1024}) {
    FetchRequest request{commit, 1, Newest(store.Snapshots()),
                         fmt::format("blob:limit={}", kLargeFileBytes)};
    if (TRY(OnConnection(context, [&] { return upload_pack_.CanAskFor(context, commit); }))) {
      return Fetch(context, std::move(request), commit);
    }
    // This server sends only what its refs point at, so look behind them.
    request.depth = depth;
    TRY(Fetch(context, std::move(request), ""));
    if (store.Read(commit, ObjectType::kCommit)) {
      store.AddSnapshot(commit);
      return {};
    }
  }
  return Fail(ErrorCode::kNotFound,
              "the server sends only commits that a branch or tag leads to, and this one is not "
              "within 1024 commits of any");
}

Status Repository::Fetch(const Context& context, FetchRequest request,
                         const std::string& completes) {
  bool filter_refused = false;
  const auto attempt = [&] {
    filter_refused = false;
    return shared_->store.AddPack(context, completes, [&](const UploadPack::PackSink& sink) {
      const FetchOutcome outcome = upload_pack_.Fetch(context, request, sink);
      filter_refused = outcome.filter_refused;
      return outcome.status;
    });
  };
  Status status = OnConnection(context, attempt);
  // A thin pack may depend on an object that the cache turns out to lack, so ask for a whole one.
  if ((FailedWith(status, ErrorCode::kFailed) || FailedWith(status, ErrorCode::kProxyRefused)) &&
      !request.haves.empty()) {
    request.haves.clear();
    status = OnConnection(context, attempt);
  }
  if (FailedWith(status, ErrorCode::kFailed) && filter_refused) {
    request.filter.clear();
    status = OnConnection(context, attempt);
  }
  return status;
}

PushOutcome Repository::Push(const Context& context, const RefUpdate& update) {
  auto lock = connection_.Lock(context);
  if (!lock) return {std::unexpected(std::move(lock).error())};
  PushOutcome outcome = SendPush(context, *transport_, update);
  lock->reset();
  const Status& pushed = outcome.status;
  // With no reply, having the commit makes it cheap to learn whether it landed.
  if (!update.pack.empty() && (pushed || pushed.error().code == ErrorCode::kUnavailable)) {
    const Status kept = shared_->store.AddPack(context, pushed ? update.new_commit : "",
                                               [&](const auto& sink) { return sink(update.pack); });
    if (!kept) Log(LogLevel::kDebug, "git: not keeping what was pushed: {}", kept.error().message);
  }
  return outcome;
}

Status Repository::CheckWriteAccess(const Context& context) {
  return OnConnection(context, [&]() -> Status {
    TRY(StartService(context, *transport_, kReceivePack));
    return {};
  });
}

Result<std::string> Repository::KnownHosts(const Context& context) {
  return OnConnection(context, [&] { return transport_->KnownHosts(context); });
}

}  // namespace flux::git
