#include "internal/source/git_source.h"

#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/git/address.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"
#include "internal/git/semver.h"
#include "internal/kube/object.h"
#include "internal/source/found_credential.h"
#include "internal/source/git_settings.h"
#include "internal/source/ref_choice.h"

namespace flux::source {
namespace {

using document::Node;
using kube::ObjectRef;

using Kind = RefChoice::Kind;

std::string_view CommitOf(std::string_view reported_revision) {
  return reported_revision.substr(reported_revision.rfind(':') + 1);
}

Result<std::string> ResolveCommit(const Context& context, git::Remote& remote,
                                  const RefChoice& ref) {
  if (ref.kind == Kind::kCommit) return ref.value;
  std::string name = ref.kind == Kind::kSemver ? git::TagRef("") : ref.FullName();
  const git::Refs refs = TRY(remote.ListRefs(context, {name}));
  if (ref.kind == Kind::kSemver) name = TRY(git::HighestTagInRange(refs, ref.value));
  if (!refs.contains(name)) return Fail(ErrorCode::kNotFound, "{} does not exist", name);
  return refs.at(name);
}

Result<Revision> ReadCommit(const Context& context, git::Remote& remote,
                            const Result<std::string>& commit) {
  return RevisionOf(TRY(remote.ReadCommit(context, TRY(commit))));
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

// How to read a URL that is not in the settings. Credentials go only to a server that they were
// configured for.
git::Access AccessFor(const Url& url, const GitSettings& settings) {
  for (git::Access known : {settings.cluster_access(), settings.push}) {
    if (IsSameServer(known.url, url)) {
      known.url.path = url.path;
      known.ssh.relative_path = false;
      return known;
    }
  }
  git::Access anonymous{.url = url, .proxy_url = settings.push.proxy_url};
  anonymous.http.certificate_authority = settings.cluster_access().http.certificate_authority;
  return anonymous;
}

Result<std::shared_ptr<git::Remote>> OpenWithOwnSecret(const Reader& reader, const Node& source) {
  const Url url = TRY(git::ParseAddress(source["spec"]["url"].AsString()));
  git::Access access = AccessInSecret(url, TRY(reader.SecretOf(source, "secretRef")));
  // Flux has no ssh-agent, and trusts no host key at first use.
  if (url.scheme == "ssh" && (access.ssh.private_key.empty() || access.ssh.known_hosts.empty())) {
    return Fail(ErrorCode::kUnauthenticated,
                "an SSH address needs a Secret with the keys identity and known_hosts");
  }
  access.proxy_url = TRY(reader.ProxyOf(source));
  return reader.open_remote(access, {});
}

// git.pull.url may be an address that only the cluster can reach, so it is read through git.url.
Result<std::shared_ptr<git::Remote>> OpenRemoteOf(const Reader& reader, const Node& source) {
  const Repository& repository = reader.repository;
  if (!repository.is_configured()) return OpenWithOwnSecret(reader, source);
  const std::string& address = source["spec"]["url"].AsString();
  const GitSettings& settings = repository.settings();
  if (address == SyncUrl(settings.push) || address == SyncUrl(settings.cluster_access()))
    return repository.remote();
  const git::Access access = AccessFor(TRY(git::ParseAddress(address)), settings);
  if (access.url.scheme == "ssh" && !IsSameServer(access.url, settings.push.url) &&
      access.ssh.private_key.empty()) {
    return Fail(ErrorCode::kUnauthenticated, "the provider has no key for {}",
                access.url.Authority());
  }
  return repository.OpenForReading(access);
}

// The repository at the root source's URL.
struct FollowedRepository {
  std::shared_ptr<git::Remote> remote;
  bool is_ours = false;  // it is the repository of the provider block, by whatever address
  bool is_reachable_from_here = false;
};

Result<FollowedRepository> OpenFollowedRepository(const Context& context,
                                                  const Repository& repository,
                                                  const std::string& address) {
  const GitSettings& settings = repository.settings();
  const bool is_push_address = address == SyncUrl(settings.push);
  if (is_push_address || address == SyncUrl(settings.cluster_access())) {
    return FollowedRepository{repository.remote(), /*is_ours=*/true, is_push_address};
  }
  const Url url = TRY(git::ParseAddress(address));
  const std::shared_ptr<git::Remote> remote =
      TRY(repository.OpenForReading(AccessFor(url, settings)));
  const std::vector<std::string> branches{git::BranchRef("")};
  const git::Refs theirs = TRY(remote->ListRefs(context.WithTimeout(kProbeTimeout), branches));
  const bool is_ours = RepositoryName(url) == RepositoryName(settings.push.url) &&
                       theirs == TRY(repository.remote()->ListRefs(context, branches));
  return FollowedRepository{remote, is_ours, /*is_reachable_from_here=*/true};
}

// Whether `b` has every file that `a` has at or below `path`, with the same content.
Result<bool> HaveSameFiles(const FileView& a, const FileView& b, const std::string& path) {
  const FileView::Kind kind = TRY(a.Stat(path));
  if (kind != TRY(b.Stat(path))) return false;
  if (kind == FileView::Kind::kMissing) return true;
  if (kind == FileView::Kind::kFile) return TRY(a.Read(path)) == TRY(b.Read(path));
  for (const std::string& name : TRY(a.List(path))) {
    if (!TRY(HaveSameFiles(a, b, JoinPath(path, name)))) return false;
  }
  return true;
}

class GitSource final : public RootSource {
 public:
  GitSource(FollowedRepository repository, RefChoice ref, Followed followed,
            std::string flux_directory)
      : repository_(std::move(repository)),
        ref_(std::move(ref)),
        followed_(std::move(followed)),
        flux_directory_(std::move(flux_directory)) {}

  const Followed& followed() const override { return followed_; }
  bool is_reachable_from_here() const override { return repository_.is_reachable_from_here; }

  std::shared_ptr<const RootSource> AfterDelivery(const Revision& delivered) const override {
    Followed next = followed_;
    if (next.is_our_branch) next.revision = delivered;
    return std::make_shared<GitSource>(repository_, ref_, std::move(next), flux_directory_);
  }

  bool IsAt(std::string_view reported) const override { return reported.ends_with(":" + commit()); }

  Result<bool> Accepts(const Context& context, std::string_view reported) const override {
    const std::string_view found = CommitOf(reported);
    git::Remote& remote = *repository_.remote;
    if (found == commit()) return true;
    if (ref_.kind == Kind::kCommit) return false;
    // A ref that the provider does not write may be moved anywhere, by a new tag or a forced push.
    if (!followed_.is_our_branch && found == TRY(ResolveCommit(context, remote, ref_))) return true;
    const Result<bool> descends = remote.Descends(context, found, commit());
    // A commit that this repository lacks came from the repository that Flux followed before.
    if (FailedWith(descends, ErrorCode::kNotFound)) return false;
    if (TRY(descends)) return true;
    // Someone may have amended or rebased the provider's commit, and kept Flux's files.
    if (!followed_.is_our_branch || found != TRY(ResolveCommit(context, remote, ref_)))
      return false;
    const git::Snapshot tip = TRY(remote.ReadCommit(context, found));
    return HaveSameFiles(*followed_.revision->files, *tip.files, flux_directory_);
  }

  std::string DescribeAccepted() const override {
    return fmt::format("{} at {} or a later commit", ref_.ToString(), commit().substr(0, 12));
  }

 private:
  const std::string& commit() const { return followed_.revision->id; }

  FollowedRepository repository_;
  RefChoice ref_;
  Followed followed_;  // always has a revision
  std::string flux_directory_;
};

Result<std::shared_ptr<const RootSource>> OpenWithoutRepository(const Context& context,
                                                                const RootSourceRequest& request) {
  const FollowedRepository repository{TRY(OpenRemoteOf(request.reader, request.object)),
                                      /*is_ours=*/false, /*is_reachable_from_here=*/true};
  const RefChoice ref = RefChoice::Of(request.object);
  Followed followed{.description = DescribeFollowed(request.object)};
  followed.revision = TRY(ReadGitRevision(context, request.reader, request.object));
  return std::make_shared<GitSource>(repository, ref, std::move(followed), "");
}

}  // namespace

Result<std::shared_ptr<const RootSource>> OpenGitSource(const Context& context,
                                                        const RootSourceRequest& request,
                                                        WarningLog& warnings) {
  const Repository& ours = request.reader.repository;
  if (!ours.is_configured()) return OpenWithoutRepository(context, request);

  const std::string& address = request.object["spec"]["url"].AsString();
  const Result<Url> url = git::ParseAddress(address);
  const std::string shown_url = url ? url->ToString() : "its URL";
  const RefChoice ref = RefChoice::Of(request.object);
  Followed followed{.description = DescribeFollowed(request.object)};

  const Result<FollowedRepository> repository = OpenFollowedRepository(context, ours, address);
  if (!repository) {
    TRY(context.Check());
    warnings.Add(
        "What Flux follows was not checked",
        fmt::format(
            "The files in Git make Flux follow {}, which this machine cannot read: {}\n\nIf that "
            "is another address of the same repository, set git.pull.url instead.",
            followed.description, repository.error().message));
    return NewUnreadableSource(std::move(followed), ref.ToString());
  }

  followed.is_our_branch = repository->is_ours && ref.IsBranch(ours.settings().branch);
  git::Remote& remote = *repository->remote;
  Result<Revision> revision =
      followed.is_our_branch ? request.our_branch
                             : ReadCommit(context, remote, ResolveCommit(context, remote, ref));
  if (FailedWith(revision, ErrorCode::kNotFound)) {
    return Refuse("Flux cannot fetch the repository",
                  fmt::format("{} follows {} (set by a patch or by git_repository_spec), which "
                              "does not exist at {}. Create it, or remove that setting.",
                              ObjectRef::Of(request.object).ToString(), ref.ToString(), shown_url));
  }
  followed.revision = TRY(WithSummary(kCannotReadGit, std::move(revision)));
  return std::make_shared<GitSource>(*repository, ref, std::move(followed), request.flux_directory);
}

Result<Revision> ReadGitRevision(const Context& context, const Reader& reader, const Node& source) {
  const std::shared_ptr<git::Remote> remote = TRY(OpenRemoteOf(reader, source));
  return ReadCommit(
      context, *remote,
      ResolveCommit(context.WithTimeout(kProbeTimeout), *remote, RefChoice::Of(source)));
}

Result<Revision> ReadLiveGitRevision(const Context& context, const Reader& reader,
                                     const Node& source) {
  const Repository& repository = reader.repository;
  if (!repository.is_configured()) return ReadGitRevision(context, reader, source);
  const GitSettings& settings = repository.settings();
  const Result<Url> url = git::ParseAddress(source["spec"]["url"].AsString());
  if (url && (IsSameServer(*url, settings.push.url) ||
              IsSameServer(*url, settings.cluster_access().url))) {
    if (Result<Revision> tip = ReadGitRevision(context, reader, source)) return tip;
  }
  return ReadCommit(context, *repository.remote(),
                    std::string(CommitOf(source["status"]["artifact"]["revision"].AsString())));
}

}  // namespace flux::source
