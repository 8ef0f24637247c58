#include "internal/git/repository.h"

#include <algorithm>
#include <climits>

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

Result<std::string> PackOf(const Draft* top) {
  std::map<std::string, const Object*> distinct;
  for (const Draft* draft = top; draft != nullptr; draft = draft->parent.get()) {
    for (const auto& [id, object] : draft->objects) distinct.emplace(id, &object);
  }
  std::vector<Object> objects;
  objects.reserve(distinct.size());
  for (const auto& [id, object] : distinct) objects.push_back(*object);
  return BuildPack(objects);
}

void KeepPushed(const Context& context, ObjectStore& store, const Draft& top,
                const std::string& pack) {
  const Status kept =
      store.AddPack(context, top.commit, [&](const auto& sink) { return sink(pack); });
  if (!kept) {
    Log(LogLevel::kDebug, "git: not keeping what was pushed: {}", kept.error().message);
    return;
  }
  for (const Draft* draft = top.parent.get(); draft != nullptr; draft = draft->parent.get())
    store.AddSnapshot(draft->commit);
  store.AddSnapshot(top.commit);  // so that it is the newest
}

}  // namespace

template <typename Attempt>
auto Repository::OnConnection(const Context& context, const Attempt& attempt)
    -> decltype(attempt()) {
  Patience patience;
  Outage outage = Outage::kUnreached;
  const RetryPolicy policy{.max_attempts = INT_MAX,
                           .longest_pause = std::chrono::seconds(4),
                           .retryable = [&](const Error& error) {
                             return error.code == ErrorCode::kUnavailable &&
                                    patience.AllowsAnother(outage, context.clock().Now());
                           }};
  return Retry(context, policy, [&]() -> decltype(attempt()) {
    const auto lock = TRY(connection_.Lock(context));
    auto result = attempt();
    outage = transport_->outage();
    return result;
  });
}

Result<Refs> Repository::ListRefs(const Context& context,
                                  const std::vector<std::string>& prefixes) {
  const TimePoint asked = SystemClock().Now();
  return OnConnection(context, [&] { return ListSince(context, prefixes, asked); });
}

Result<Refs> Repository::ListSince(const Context& context, const std::vector<std::string>& prefixes,
                                   TimePoint asked) {
  Listing& listing = listings_[prefixes];
  if (listing.begun <= asked) {
    const TimePoint begun = SystemClock().Now();
    listing.refs = TRY(upload_pack_.ListRefs(context, prefixes));
    listing.begun = begun;
  }
  return listing.refs;
}

Result<BranchPosition> Repository::FindBranch(const Context& context, const std::string& ref) {
  const TimePoint asked = SystemClock().Now();
  return OnConnection(context, [&]() -> Result<BranchPosition> {
    Refs refs = TRY(ListSince(context, {ref, "HEAD"}, asked));
    const bool exists = refs.contains(ref);
    BranchPosition position{refs[exists ? ref : "HEAD"], exists};
    Remember(ref, position);
    return position;
  });
}

std::optional<BranchPosition> Repository::RecallBranch(const std::string& ref) {
  const std::lock_guard lock(positions_mutex_);
  return positions_[ref];
}

void Repository::Remember(const std::string& ref, std::optional<BranchPosition> position) {
  const std::lock_guard lock(positions_mutex_);
  positions_[ref] = std::move(position);
}

Result<bool> Repository::CanAskFor(const Context& context, const std::string& object) {
  return OnConnection(context, [&] { return upload_pack_.CanAskFor(context, object); });
}

Result<CommitLinks> Repository::ReadCommit(const Context& context, const std::string& commit) {
  ObjectStore& store = shared_->store;
  const auto here = [&] {
    return std::ranges::count(store.Snapshots(), commit) > 0 || store.FindDraft(commit) != nullptr;
  };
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
        !TRY(CanAskFor(context, id))) {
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
  const std::shared_ptr<const Draft> draft = store.FindDraft(commit);
  TRY(FetchSnapshot(context, draft ? draft->base : commit));
  return read_or_fetch();
}

Status Repository::FetchHistory(const Context& context, const std::string& commit, int depth) {
  const auto lock = TRY(shared_->fetches.Lock(context));
  const FetchRequest request{commit, depth, Newest(shared_->store.Snapshots()), "tree:0"};
  Status fetched = Fetch(context, request, "");
  if (!FailedWith(fetched, ErrorCode::kNotFound) || TRY(CanAskFor(context, commit))) return fetched;
  return Fetch(context, request, "");
}

Status Repository::FetchSnapshot(const Context& context, const std::string& commit) {
  ObjectStore& store = shared_->store;
  FetchRequest request{commit, 1, Newest(store.Snapshots()),
                       fmt::format("blob:limit={}", kLargeFileBytes)};
  if (TRY(CanAskFor(context, commit))) {
    Status fetched = Fetch(context, request, commit);
    if (!FailedWith(fetched, ErrorCode::kNotFound) || TRY(CanAskFor(context, commit)))
      return fetched;
  }
  // This server sends only what its refs point at, so look behind them.
  for (const int depth : {8, 64, 1024}) {
    request.depth = depth;
    TRY(Fetch(context, request, ""));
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

PushOutcome Repository::Push(const Context& context, RefUpdate update, const Draft* top) {
  if (!update.new_commit.empty()) {
    Result<std::string> pack = PackOf(top);
    if (!pack) return {std::unexpected(std::move(pack).error())};
    update.pack = *std::move(pack);
  }
  auto lock = connection_.Lock(context);
  if (!lock) return {std::unexpected(std::move(lock).error())};
  upload_pack_.EndUnlessReusable();
  PushOutcome outcome = SendPush(context, *transport_, update);
  listings_.clear();
  // Until the objects are stored, the drafts stand in for them.
  const std::string& tip = outcome.status ? update.new_commit : outcome.found_at;
  Remember(update.ref, tip.empty() ? std::nullopt : std::optional(BranchPosition{tip, true}));
  lock->reset();
  if (outcome.status && top != nullptr) KeepPushed(context, shared_->store, *top, update.pack);
  // If a push landed though it seemed to fail, its commits must now be fetched like any others.
  shared_->store.EndDrafts(top);
  return outcome;
}

Status Repository::CheckWriteAccess(const Context& context) {
  return OnConnection(context, [&]() -> Status {
    upload_pack_.EndUnlessReusable();
    TRY(StartService(context, *transport_, kReceivePack));
    return {};
  });
}

Result<std::string> Repository::KnownHosts(const Context& context, OutdatedPins outdated) {
  return OnConnection(context, [&] { return transport_->KnownHosts(context, outdated); });
}

}  // namespace flux::git
