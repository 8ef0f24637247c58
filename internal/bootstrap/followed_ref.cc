#include "internal/bootstrap/followed_ref.h"

#include <array>

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/cluster/objects.h"
#include "internal/git/address.h"
#include "internal/git/semver.h"

namespace flux::bootstrap {
namespace {

using Kind = RefChoice::Kind;

// In source-controller's order of precedence.
constexpr std::array<std::pair<Kind, std::string_view>, 5> kRefFields{{{Kind::kCommit, "commit"},
                                                                       {Kind::kName, "name"},
                                                                       {Kind::kTag, "tag"},
                                                                       {Kind::kSemver, "semver"},
                                                                       {Kind::kBranch, "branch"}}};

// An address inside the cluster may swallow packets rather than refuse them.
constexpr Duration kProbeTimeout = std::chrono::seconds(20);

std::string FullName(const RefChoice& ref) {
  if (ref.kind == Kind::kBranch) return git::BranchRef(ref.value);
  return ref.kind == Kind::kTag ? git::TagRef(ref.value) : ref.value;
}

Result<std::string> ResolveCommit(const Context& context, git::Remote& remote,
                                  const RefChoice& ref) {
  if (ref.kind == Kind::kCommit) return ref.value;
  std::string name = ref.kind == Kind::kSemver ? git::TagRef("") : FullName(ref);
  const git::Refs refs = TRY(remote.ListRefs(context, {name}));
  if (ref.kind == Kind::kSemver) name = TRY(git::HighestTagInRange(refs, ref.value));
  if (!refs.contains(name)) return Fail(ErrorCode::kNotFound, "{} does not exist", name);
  return refs.at(name);
}

std::string_view RepositoryName(const Url& url) {
  std::string_view path = url.path;
  ConsumeSuffix(path, "/");
  ConsumeSuffix(path, ".git");
  return path.substr(path.rfind('/') + 1);
}

bool IsSameServer(const Url& a, const Url& b) {
  return a.scheme == b.scheme && a.host == b.host && a.EffectivePort() == b.EffectivePort();
}

// How to read a patched URL. Credentials go only to a server that they were configured for.
git::Access AccessFor(const Url& url, const GitSettings& settings) {
  for (git::Access known : {settings.cluster_access(), settings.push}) {
    if (IsSameServer(known.url, url)) {
      known.url.path = url.path;
      return known;
    }
  }
  git::Access anonymous{.url = url, .proxy_url = settings.push.proxy_url};
  anonymous.http.certificate_authority = settings.cluster_access().http.certificate_authority;
  return anonymous;
}

// git.pull.url may be one that only the cluster can reach.
Result<std::shared_ptr<git::Remote>> OpenAddress(const Task& task, const Repository& repository,
                                                 const std::string& address) {
  const GitSettings& settings = task.environment.git;
  if (address == SyncUrl(settings.push) || address == SyncUrl(settings.cluster_access()))
    return repository.remote();
  const git::Access access = AccessFor(TRY(git::ParseAddress(address)), settings);
  if (access.url.scheme == "ssh" && !IsSameServer(access.url, settings.push.url) &&
      access.ssh.private_key.empty()) {
    return Fail(ErrorCode::kUnauthenticated, "the provider has no key for {}",
                access.url.Authority());
  }
  return task.environment.open_remote(repository.Pinned(access), {});
}

struct PatchedRepository {
  std::shared_ptr<git::Remote> remote;
  bool is_ours = false;  // under another address
};

Result<PatchedRepository> OpenPatched(const Task& task, const Repository& repository,
                                      const std::string& address) {
  const GitSettings& settings = task.environment.git;
  const Url url = TRY(git::ParseAddress(address));
  PatchedRepository patched;
  patched.remote =
      TRY(task.environment.open_remote(repository.Pinned(AccessFor(url, settings)), {}));
  const std::vector<std::string> branches{git::BranchRef("")};
  const git::Refs theirs =
      TRY(patched.remote->ListRefs(task.context.WithTimeout(kProbeTimeout), branches));
  patched.is_ours = RepositoryName(url) == RepositoryName(settings.push.url) &&
                    theirs == TRY(repository.remote()->ListRefs(task.context, branches));
  return patched;
}

Result<bool> HoldSameFiles(const FileView& a, const FileView& b, const std::string& path) {
  const FileView::Kind kind = TRY(a.Stat(path));
  if (kind != TRY(b.Stat(path))) return false;
  if (kind == FileView::Kind::kMissing) return true;
  if (kind == FileView::Kind::kFile) return TRY(a.Read(path)) == TRY(b.Read(path));
  for (const std::string& name : TRY(a.List(path))) {
    if (!TRY(HoldSameFiles(a, b, JoinPath(path, name)))) return false;
  }
  return true;
}

}  // namespace

RefChoice RefChoice::Of(const Node& source) {
  for (const auto& [kind, field] : kRefFields) {
    const std::string& value = source["spec"]["ref"][field].AsString();
    if (!value.empty()) return {kind, value};
  }
  return {Kind::kBranch, "master"};
}

std::string RefChoice::ToString() const {
  constexpr std::array kNouns{"branch", "tag", "the newest tag in range", "ref", "commit"};
  return fmt::format("{} {}", kNouns[static_cast<size_t>(kind)], Quote(value));
}

bool RefChoice::IsBranch(std::string_view branch) const {
  return FullName(*this) == git::BranchRef(branch);
}

std::string RepositoryKey(std::string_view address) {
  const Result<Url> url = git::ParseAddress(address);
  if (!url) return address.contains("${") ? "${}" : "an address that is not valid";
  std::string_view path = url->path;
  ConsumeSuffix(path, "/");
  ConsumeSuffix(path, ".git");
  return ToLower(url->host).append(path);
}

bool IsOurAddress(const GitSettings& settings, std::string_view address) {
  const std::string key = RepositoryKey(address);
  return key == RepositoryKey(SyncUrl(settings.push)) ||
         key == RepositoryKey(SyncUrl(settings.cluster_access()));
}

Result<git::Snapshot> ReadFollowedCommit(const Task& task, const Repository& repository,
                                         const Node& source) {
  const std::shared_ptr<git::Remote> remote =
      TRY(OpenAddress(task, repository, source["spec"]["url"].AsString()));
  const std::string commit =
      TRY(ResolveCommit(task.context.WithTimeout(kProbeTimeout), *remote, RefChoice::Of(source)));
  return remote->ReadCommit(task.context, commit);
}

Result<git::Snapshot> ReadPresentCommit(const Task& task, const Repository& repository,
                                        const Node& source) {
  const GitSettings& settings = task.environment.git;
  const Result<Url> url = git::ParseAddress(source["spec"]["url"].AsString());
  if (url && (IsSameServer(*url, settings.push.url) ||
              IsSameServer(*url, settings.cluster_access().url))) {
    if (Result<git::Snapshot> tip = ReadFollowedCommit(task, repository, source)) return tip;
  }
  const std::string& revision = source["status"]["artifact"]["revision"].AsString();
  return repository.remote()->ReadCommit(task.context, revision.substr(revision.rfind(':') + 1));
}

bool FollowSameRef(const Node& source, const Node& other) {
  return source["spec"]["url"] == other["spec"]["url"] &&
         RefChoice::Of(source) == RefChoice::Of(other);
}

std::string FollowedRef::ToString() const { return fmt::format("{} of {}", ref.ToString(), url); }

Result<bool> FollowedRef::Accepts(const Context& context, std::string_view revision) const {
  const std::string_view commit = revision.substr(revision.rfind(':') + 1);
  if (!remote || commit == snapshot.commit) return true;
  if (ref.kind == Kind::kCommit) return false;
  // A ref that we do not write may be moved anywhere: a new tag, or a forced push.
  if (!is_our_branch && commit == TRY(ResolveCommit(context, *remote, ref))) return true;
  Result<bool> descends = remote->Descends(context, commit, snapshot.commit);
  // A commit that this repository lacks came from the one that Flux followed before.
  if (FailedWith(descends, ErrorCode::kNotFound)) return false;
  if (TRY(descends)) return true;
  // Someone may have amended or rebased our commit.
  if (!is_our_branch || directory.empty() || commit != TRY(ResolveCommit(context, *remote, ref)))
    return false;
  const git::Snapshot tip = TRY(remote->ReadCommit(context, commit));
  return HoldSameFiles(*snapshot.files, *tip.files, directory);
}

Result<FollowedRef> FindFollowedRef(const Task& task, const Repository& repository,
                                    const Spec& spec, const Node& source,
                                    const git::Snapshot& ours) {
  const GitSettings& settings = task.environment.git;
  const std::string& address = source["spec"]["url"].AsString();
  const Result<Url> url = git::ParseAddress(address);
  FollowedRef followed{.ref = RefChoice::Of(source), .url = url ? url->ToString() : "its URL"};
  followed.directory = TRY(PathsOf(spec.files)).directory;
  followed.remote = repository.remote();
  followed.reachable_from_here = address == SyncUrl(settings.push);

  bool is_our_repository = followed.reachable_from_here || address == spec.files.sync.url;
  if (!is_our_repository) {
    const Result<PatchedRepository> patched = OpenPatched(task, repository, address);
    TRY(task.context.Check());
    if (!patched) {
      task.Warn(
          "What Flux follows was not checked",
          fmt::format(
              "The files in Git make Flux follow {}, which this machine cannot read: {}\n\nIf "
              "that is another address of the same repository, set git.pull.url "
              "instead.",
              followed.ToString(), patched.error().message));
      followed.remote = nullptr;
      return followed;
    }
    followed.remote = patched->remote;
    followed.reachable_from_here = true;
    is_our_repository = patched->is_ours;
  }

  followed.is_our_branch = is_our_repository && followed.ref.IsBranch(settings.branch);
  if (followed.is_our_branch) {
    followed.snapshot = ours;
    return followed;
  }
  const Result<std::string> commit = ResolveCommit(task.context, *followed.remote, followed.ref);
  Result<git::Snapshot> snapshot =
      commit ? followed.remote->ReadCommit(task.context, *commit) : std::unexpected(commit.error());
  if (FailedWith(snapshot, ErrorCode::kNotFound)) {
    return Refuse(
        "Flux cannot fetch the repository",
        fmt::format("{} follows {} (set by a patch or by git_repository_spec), which does "
                    "not exist at {}. Create it, or remove that setting.",
                    ObjectRef::Of(source).ToString(), followed.ref.ToString(), followed.url));
  }
  followed.snapshot = TRY(WithSummary(kCannotReadGit, std::move(snapshot)));
  return followed;
}

}  // namespace flux::bootstrap
