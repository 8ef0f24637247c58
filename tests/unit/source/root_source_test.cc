#include "internal/source/root_source.h"

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>

#include "tests/support/fake_git.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::source {
namespace {

using document::Node;
using test::AccessTo;
using test::ErrorText;
using test::Fails;
using test::FakeGit;
using test::Must;
using test::Patched;
using test::Says;
using test::SourceObject;
using test::TextOf;

class RootSourceTest : public testing::Test {
 protected:
  RootSourceTest() {
    fake.ours().refs[git::TagRef("v1.0.0")] = earlier;
    fake.ours().refs[git::TagRef("v2.0.0")] = ours;
  }

  // Opens the root source while the provider's branch is at the commit `ours`.
  Result<std::shared_ptr<const RootSource>> Open(const std::string& spec) {
    const Repository repository = fake.Open();
    const Revision tip = Must(repository.ReadBranchAt(Context(), ours)).tip;
    return OpenRootSource(
        Context(), {SourceObject("spec: {" + spec + "}"), {repository}, tip, "flux"}, warnings);
  }

  static bool Accepts(const RootSource& source, const std::string& commit) {
    return Must(source.Accepts(Context(), "refs/heads/a@b@sha1:" + commit));
  }

  FakeGit fake;
  const std::string earlier = fake.ours().Push("main", {{"flux/a", "1"}});
  const std::string ours = fake.ours().Push("main", {{"flux/a", "2"}});
  WarningLog warnings;
};

TEST_F(RootSourceTest, ResolvesEachKindOfRefAndAddress) {
  fake.settings.pull = AccessTo("http://inside.test/fleet.git");
  for (const char* copy : {"https://alias.test/org/fleet", "https://git.test/fork.git"}) {
    fake.At(copy).refs = fake.ours().refs;
    fake.At(copy).commits = fake.ours().commits;
  }
  const std::string mirrored = fake.At("https://mirror.test/fleet.git").Push("main", {{"a", ""}});
  const struct {
    std::string spec;
    std::string commit;
    bool is_our_branch;
    bool is_reachable = true;
  } cases[] = {
      {"", ours, true},
      {"ref: {name: refs/heads/main}", ours, true},
      {"ref: {tag: v1.0.0}", earlier, false},
      {"ref: {semver: '>=1.0.0'}", ours, false},
      {"ref: {commit: '" + earlier + "'}", earlier, false},
      {"url: 'http://inside.test/fleet.git'", ours, true, false},
      {"url: 'https://alias.test/org/fleet'", ours, true},
      {"url: 'https://git.test/fork.git'", ours, false},
      {"url: 'https://mirror.test/fleet.git'", mirrored, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.spec);
    const std::shared_ptr<const RootSource> source = Must(Open(each.spec));
    EXPECT_TRUE(source->IsAt("x@sha1:" + each.commit));
    EXPECT_EQ(source->followed().is_our_branch, each.is_our_branch);
    EXPECT_EQ(source->is_reachable_from_here(), each.is_reachable);
    EXPECT_EQ(source->AfterDelivery({.id = "next"})->IsAt("x@sha1:next"), each.is_our_branch);
  }
  EXPECT_EQ(TextOf(warnings.all()), "");
}

TEST_F(RootSourceTest, RefusesARefThatDoesNotExist) {
  for (const char* spec :
       {"ref: {branch: mai}", "ref: {tag: v1}", "ref: {semver: 3.x}", "ref: {commit: abc}"}) {
    EXPECT_TRUE(Says(ErrorText(Open(spec)),
                     {"Flux cannot fetch", "does not exist at https://git.test/fleet.git"}))
        << spec;
  }
}

TEST_F(RootSourceTest, AcceptsAnyRevisionOfASourceThatItCannotRead) {
  fake.At("https://far.test/a").read_error = Error{ErrorCode::kUnavailable, "no route"};
  const std::shared_ptr<const RootSource> source =
      Must(Open("url: 'https://me:hunter3@far.test/a'"))->AfterDelivery({});

  EXPECT_TRUE(
      Says(TextOf(warnings.all()), {"was not checked", "far.test/a", "no route"}, {"hunter3"}));
  EXPECT_FALSE(source->followed().revision || source->is_reachable_from_here() || source->IsAt(""));
  EXPECT_TRUE(Accepts(*source, "anything"));
  EXPECT_EQ(source->DescribeAccepted(), "branch \"main\"");
}

TEST_F(RootSourceTest, AcceptsItsCommitAndLaterOnesOnly) {
  const std::shared_ptr<const RootSource> branch = Must(Open(""));
  const std::shared_ptr<const RootSource> pinned = Must(Open("ref: {commit: '" + ours + "'}"));
  const std::string later = fake.ours().Push("main", {{"flux/a", "3"}});

  EXPECT_FALSE(Accepts(*branch, earlier));
  EXPECT_FALSE(Accepts(*branch, "foreign"));
  EXPECT_TRUE(Accepts(*branch, ours));
  EXPECT_TRUE(Accepts(*branch, later));
  EXPECT_FALSE(branch->IsAt("main@sha1:" + later));
  EXPECT_FALSE(Accepts(*pinned, later));
  EXPECT_EQ(branch->DescribeAccepted(),
            "branch \"main\" at " + ours.substr(0, 12) + " or a later commit");
}

TEST_F(RootSourceTest, AcceptsARewrittenBranchOnlyIfItKeepsFluxsFiles) {
  const std::shared_ptr<const RootSource> source = Must(Open(""));
  const struct {
    FileChanges amended;
    bool is_accepted;
  } cases[] = {
      {{{"flux/a", "2"}, {"other", ""}}, true},
      {{{"flux/a", "edited"}}, false},
      {{{"flux/a", std::nullopt}, {"flux/b", "2"}}, false},
  };
  for (const auto& each : cases) {
    fake.ours().refs[git::BranchRef("main")] = earlier;
    EXPECT_EQ(Accepts(*source, fake.ours().Push("main", each.amended)), each.is_accepted);
  }
}

TEST_F(RootSourceTest, AcceptsWhereverATagHasMoved) {
  const std::shared_ptr<const RootSource> source = Must(Open("ref: {tag: v2.0.0}"));
  EXPECT_FALSE(Accepts(*source, earlier));
  fake.ours().refs[git::TagRef("v2.0.0")] = earlier;
  EXPECT_TRUE(Accepts(*source, earlier));
}

TEST_F(RootSourceTest, SendsCredentialsOnlyToTheirOwnServer) {
  fake.settings.pull = AccessTo("https://inside.test/fleet.git", {"flux", Secret("reader")});
  const Repository repository = fake.Open();
  const struct {
    std::string url;
    const char* password;
  } cases[] = {
      {"https://git.test:443/apps.git", "hunter2"}, {"https://inside.test/apps.git", "reader"},
      {"https://other.test/apps.git", ""},          {"https://git.test:8443/apps.git", ""},
      {"http://git.test:443/plain.git", ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.url);
    const git::Access access = AccessTo(each.url);
    fake.At(each.url).Push("main", {{"a", ""}});
    fake.At(fmt::format("https://{}{}", access.url.host, access.url.path))
        .Push("main", {{"a", ""}});
    EXPECT_TRUE(
        ReadRevision(Context(), {repository}, SourceObject("spec: {url: '" + each.url + "'}")));
    EXPECT_EQ(fake.opened.back().url.path, access.url.path);
    EXPECT_EQ(fake.opened.back().http.password.Reveal(), each.password);
  }
  EXPECT_TRUE(Fails(
      ReadRevision(Context(), {repository}, SourceObject("spec: {url: 'ssh://other.test/a'}")),
      ErrorCode::kUnauthenticated, "no key for other.test"));
}

TEST_F(RootSourceTest, ReadsTheLastFetchedCommitOfASourceThatFluxIsLeaving) {
  const Repository repository = fake.Open();
  const Node live = SourceObject("status: {artifact: {revision: 'old@sha1:" + earlier + "'}}");
  EXPECT_EQ(Must(ReadLiveRevision(Context(), {repository}, live)).id, ours);
  for (const char* left :
       {"spec: {ref: {branch: deleted}}", "spec: {url: 'https://gone.test/a'}"}) {
    EXPECT_EQ(Must(ReadLiveRevision(Context(), {repository}, Patched(live, left))).id, earlier);
  }
  EXPECT_EQ(fake.opened.size(), 1U);
}

TEST_F(RootSourceTest, CannotReadABucket) {
  const Node bucket = SourceObject("kind: Bucket");
  EXPECT_TRUE(IsReadableKind(SourceObject()));
  EXPECT_FALSE(IsReadableKind(bucket));
  EXPECT_TRUE(Fails(ReadRevision(Context(), {fake.Open()}, bucket), ErrorCode::kUnavailable,
                    "kind Bucket"));
}

TEST_F(RootSourceTest, ReadsThePullAddressThroughThePushAddress) {
  fake.settings.pull = AccessTo("http://inside.test/fleet.git");
  const Node source = SourceObject("spec: {url: 'http://inside.test/fleet.git'}");
  EXPECT_EQ(Must(ReadLiveRevision(Context(), {fake.Open()}, source)).id, ours);
  EXPECT_EQ(fake.opened.size(), 1U);
}

TEST_F(RootSourceTest, NeedsNoKeyForTheSshServerThatItPushesTo) {
  fake.settings.push = AccessTo("ssh://git.test/fleet.git");
  const std::string apps = fake.At("ssh://git.test/apps.git").Push("main", {{"a", ""}});
  const Node source = SourceObject("spec: {url: 'ssh://git.test/apps.git'}");
  EXPECT_EQ(Must(ReadRevision(Context(), {fake.Open()}, source)).id, apps);
}

TEST_F(RootSourceTest, WithoutARepositoryASourceIsReadWithItsOwnSecret) {
  const Reader reader{
      .open_remote = [&](const git::Access& access,
                         const git::Committer&) { return fake.Open().OpenForReading(access); },
      .read_secret = [](const std::string&, const std::string& name) -> Result<Node> {
        return name == "login" ? test::FromYaml("data: {username: bWU=, password: b3du}") : Node();
      }};
  const auto open = [&](const std::string& spec) {
    return Must(OpenRootSource(Context(), {SourceObject("spec: {" + spec + "}"), reader, {}},
                               warnings))
        ->followed();
  };

  EXPECT_EQ(open("secretRef: {name: login}").revision->id, ours);
  EXPECT_EQ(fake.opened.back().http.password.Reveal(), "own");
  EXPECT_EQ(open("ref: {branch: absent}").failure->code, ErrorCode::kNotFound);
  EXPECT_EQ(open("secretRef: {name: other}").failure->message, "Secret ns/other does not exist");
  EXPECT_EQ(open("url: 'ssh://git.test/a'").failure->code, ErrorCode::kUnauthenticated);
  EXPECT_TRUE(warnings.all().empty());
}

}  // namespace
}  // namespace flux::source
