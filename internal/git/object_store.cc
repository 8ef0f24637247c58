#include "internal/git/object_store.h"

#include <git2.h>
#include <git2/sys/odb_backend.h>

#include "internal/base/c_handle.h"
#include "internal/base/log.h"
#include "internal/git/libgit2.h"

namespace flux::git {
namespace {

constexpr size_t kMaxObjectBytes = size_t{256} << 20;
// libgit2 maps the pack afresh for each piece that it is given.
constexpr size_t kPieceBytes = 256 << 10;

Result<git_odb_backend*> Attach(git_odb* database, const std::string& index_path) {
  git_odb_backend* pack = nullptr;
  TRY(Libgit2Status(git_odb_backend_one_pack(&pack, index_path.c_str())));
  TRY(Libgit2Status(git_odb_add_backend(database, pack, 1)));
  return pack;
}

// Looks up one object, which makes libgit2 open the pack and keep it open. Its files can then be
// removed, so a run that is killed leaves nothing behind.
Status AttachAndHoldOpen(git_odb* database, const std::string& index_path) {
  git_odb_backend* pack = TRY(Attach(database, index_path));
  git_oid first{};
  const auto take_first = [](const git_oid* id, void* out) {
    *static_cast<git_oid*>(out) = *id;
    return 1;
  };
  pack->foreach (pack, take_first, &first);
  pack->exists(pack, &first);
  return {};
}

// Indexes a pack in `folder`, closes it, and returns the name of the index. Sets `disk_failed` if
// that is the cause of an error.
Result<std::string> Index(const Context& context, git_odb* database, const std::string& folder,
                          const ObjectStore::PackSource& source, bool& disk_failed) {
  const auto check = [&](int result) -> Status {
    if (result >= 0) return {};
    TRY(context.Check());
    disk_failed = git_error_last()->klass == GIT_ERROR_OS;
    return While("storing the fetched Git objects", Libgit2Status(result));
  };
  Context watched = context;
  git_indexer_options options = GIT_INDEXER_OPTIONS_INIT;
  options.progress_cb_payload = &watched;
  options.progress_cb = [](const git_indexer_progress*, void* state) {
    return static_cast<Context*>(state)->Check() ? 0 : -1;
  };
  git_indexer* indexer = nullptr;
  TRY(check(git_indexer_new(&indexer, folder.c_str(), 0400, database, &options)));
  const CHandle<git_indexer, git_indexer_free> owner(indexer);
  git_indexer_progress progress{};
  std::string piece;
  const auto flush = [&] {
    const std::string bytes = std::exchange(piece, "");
    return check(git_indexer_append(indexer, bytes.data(), bytes.size(), &progress));
  };
  TRY(source([&](std::string_view bytes) {
    return piece.append(bytes).size() < kPieceBytes ? Status() : flush();
  }));
  TRY(flush());
  TRY(check(git_indexer_commit(indexer, &progress)));
  Log(LogLevel::kDebug, "git: stored a pack of {} objects", progress.total_objects);
  return fmt::format("pack-{}.idx", git_indexer_name(indexer));
}

}  // namespace

Result<std::string> ObjectStore::Read(const std::string& id, ObjectType type) {
  for (const std::shared_ptr<const Draft>& draft : Drafts()) {
    const auto found = draft->objects.find(id);
    if (found != draft->objects.end() && found->second.type == type) return found->second.content;
  }
  const std::shared_ptr<git_odb> database = TRY(Database());
  git_oid oid;
  TRY(Libgit2Status(git_oid_fromstr(&oid, id.c_str())));
  size_t size = 0;
  git_object_t found = GIT_OBJECT_INVALID;
  git_odb_object* object = nullptr;
  if (git_odb_read_header(&size, &found, database.get(), &oid) == 0 && size > kMaxObjectBytes) {
    return Fail(ErrorCode::kInvalid, "the Git object is larger than {} MiB", kMaxObjectBytes >> 20);
  }
  if (git_odb_read(&object, database.get(), &oid) != 0) {
    return Fail(ErrorCode::kNotFound, "object {} is missing", id);
  }
  const CHandle<git_odb_object, git_odb_object_free> owner(object);
  const auto wanted = static_cast<git_object_t>(type);
  if (git_odb_object_type(object) != wanted) {
    return Fail(ErrorCode::kInvalid, "the Git object {} is not a {}", id,
                git_object_type2string(wanted));
  }
  return std::string(static_cast<const char*>(git_odb_object_data(object)),
                     git_odb_object_size(object));
}

Status ObjectStore::AddPack(const Context& context, const std::string& commit,
                            const PackSource& source) {
  const std::shared_ptr<git_odb> database = TRY(Database());
  bool disk_failed = false;
  if (const auto staged = cache_.Stage()) {
    const auto index = Index(context, database.get(), staged->path(), source, disk_failed);
    if (!index && !disk_failed) return std::unexpected(index.error());
    // Windows cannot move a folder that has a file open, so the pack is opened in its last place.
    const Status kept =
        index ? AttachAndHoldOpen(database.get(), cache_.Keep(*staged, commit) + "/" + *index)
              : std::unexpected(index.error());
    if (kept) {
      cache_.Evict();
      AddSnapshot(commit);
      return {};
    }
    Log(LogLevel::kWarn, "git: not using the cache: {}", kept.error().message);
  }
  TemporaryFolder folder = TRY(TemporaryFolder::Create());
  const std::string index = TRY(Index(context, database.get(), folder.path(), source, disk_failed));
  TRY(AttachAndHoldOpen(database.get(), folder.path() + "/" + index));
  AddSnapshot(commit);
  if (folder.Remove()) return {};
  const std::lock_guard lock(mutex_);
  folders_in_use_.push_back(std::move(folder));
  return {};
}

std::vector<std::string> ObjectStore::Snapshots() {
  if (!Database()) return {};
  const std::lock_guard lock(mutex_);
  return snapshots_;
}

void ObjectStore::AddSnapshot(const std::string& commit) {
  const std::lock_guard lock(mutex_);
  std::erase(snapshots_, commit);
  if (!commit.empty()) snapshots_.push_back(commit);
}

void ObjectStore::AddDraft(const std::shared_ptr<const Draft>& draft) {
  const std::lock_guard lock(mutex_);
  std::erase_if(drafts_, [](const auto& held) { return held.draft.expired(); });
  drafts_.push_back({draft});
}

std::shared_ptr<const Draft> ObjectStore::FindDraft(const std::string& commit) {
  const std::lock_guard lock(mutex_);
  for (const HeldDraft& held : drafts_) {
    std::shared_ptr<const Draft> draft = held.draft.lock();
    if (draft && held.is_pending && draft->commit == commit) return draft;
  }
  return nullptr;
}

void ObjectStore::EndDrafts(const Draft* top) {
  const std::lock_guard lock(mutex_);
  for (const Draft* draft = top; draft != nullptr; draft = draft->parent.get()) {
    for (HeldDraft& held : drafts_) {
      if (held.draft.lock().get() == draft) held.is_pending = false;
    }
  }
}

std::vector<std::shared_ptr<const Draft>> ObjectStore::Drafts() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Draft>> alive;
  for (const auto& held : drafts_) {
    if (auto draft = held.draft.lock()) alive.push_back(std::move(draft));
  }
  return alive;
}

void ObjectStore::Clear() {
  const std::lock_guard lock(mutex_);
  cache_.Clear();
  use_earlier_packs_ = false;
  database_.reset();
  snapshots_.clear();
}

Result<std::shared_ptr<git_odb>> ObjectStore::Database() {
  const std::lock_guard lock(mutex_);
  if (database_) return database_;
  InitialiseLibgit2();
  git_odb* database = nullptr;
  TRY(Libgit2Status(git_odb_new(&database)));
  database_.reset(database, git_odb_free);
  if (!use_earlier_packs_) return database_;
  for (const auto& [index_path, commit] : cache_.Load()) {
    if (Attach(database, index_path) && !commit.empty()) snapshots_.push_back(commit);
  }
  return database_;
}

}  // namespace flux::git
