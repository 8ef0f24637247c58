// What is particular to GitHub and to GitLab.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "internal/base/format.h"
#include "internal/delivery/forge/gitlab_text.h"
#include "tests/support/messages.h"
#include "tests/unit/delivery/forge_script.h"

namespace flux::delivery::forge {
namespace {

using test::Must;
using test::Says;
using testing::ElementsAre;

source::GitSettings GitHub() { return SettingsFor("https://git.test/o/r", "github"); }
source::GitSettings GitLab() { return SettingsFor("https://git.test/o/r", "gitlab"); }

http::Response MergeState(const char* state, const std::vector<std::string>& flags) {
  Node repository = Node::Map({{"squashMergeAllowed", true}});
  Node pull = Node::Map({{"id", "PR_1"}, {"headRefOid", "abc"}, {"mergeStateStatus", state}});
  for (const std::string& flag : flags)
    (flag.ends_with("Allowed") ? repository : pull).Ensure(flag) = true;
  repository.Ensure("pullRequest") = pull;
  return Answer(200,
                document::ToJson(Node::Map({{"data", Node::Map({{"repository", repository}})}})));
}

// The writes that follow the first call, each of which must name the commit.
std::vector<std::string> MergeWrites(const Script& script) {
  std::vector<std::string> writes;
  for (size_t i = 1; i < script.calls().size(); ++i) {
    const Node& body = script.calls()[i].body;
    const Node& input = body["variables"]["input"];
    EXPECT_EQ(body["sha"].AsString() + input["expectedHeadOid"].AsString(), "abc");
    if (input.is_null()) {
      writes.push_back("now:" + body["merge_method"].AsString());
    } else {
      const bool enqueues = body["query"].AsString().contains("enqueuePullRequest");
      writes.push_back((enqueues ? "queue:" : "auto:") + input["mergeMethod"].AsString());
    }
  }
  return writes;
}

TEST(GitHubForge, ChoosesHowToMerge) {
  const struct {
    const char* state;
    std::vector<std::string> flags;
    std::vector<std::string> writes;
    test::Phrases obstacle;
  } cases[] = {
      {"CLEAN", {"mergeCommitAllowed"}, {"now:merge"}},
      {"HAS_HOOKS", {}, {"now:squash"}},
      {"BLOCKED", {"autoMergeAllowed"}, {"auto:SQUASH"}},
      {"BLOCKED", {"autoMergeRequest"}},
      {"BLOCKED", {}, {}, {"is blocked", "do not allow auto-merge"}},
      {"UNSTABLE", {"autoMergeAllowed"}, {}, {"has not passed"}},
      {"UNKNOWN", {"autoMergeAllowed"}, {}, {"still testing"}},
      {"CLEAN", {"isMergeQueueEnabled"}, {"queue:"}},
      {"BLOCKED", {"isMergeQueueEnabled", "autoMergeAllowed"}, {"auto:"}},
      {"CLEAN", {"isMergeQueueEnabled", "isInMergeQueue"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.state + testing::PrintToString(each.flags));
    Script script(GitHub(), {MergeState(each.state, each.flags), Answer(200, "{}")});
    EXPECT_TRUE(Says(Must(script.forge->TryAutoMerge(script.context, 1, "abc")), each.obstacle));
    EXPECT_EQ(script.calls().at(0).line, "POST https://git.test/api/graphql");
    EXPECT_EQ(MergeWrites(script), each.writes);
  }
}

TEST(GitHubForge, TriesTheNextMethodOnlyIfTheMethodIsRefused) {
  const http::Response clean = MergeState("CLEAN", {"mergeCommitAllowed"});
  Script linear(GitHub(), {clean, Answer(405, R"({"message": "Merge commits are not allowed."})"),
                           Answer(200, "{}")});
  EXPECT_EQ(Must(linear.forge->TryAutoMerge(linear.context, 1, "abc")), "");
  EXPECT_THAT(MergeWrites(linear), ElementsAre("now:merge", "now:squash"));

  Script raced(GitHub(), {clean, Answer(405, R"({"message": "Base branch was modified."})")});
  EXPECT_EQ(Must(raced.forge->TryAutoMerge(raced.context, 1, "abc")),
            "HTTP 405 Base branch was modified.");
  EXPECT_THAT(MergeWrites(raced), ElementsAre("now:merge"));
}

TEST(GitHubForge, DoesNotTakeAFailureOrAStaleAnswerForConsent) {
  const http::Response blocked = MergeState("BLOCKED", {"autoMergeAllowed"});
  Script refused(GitHub(),
                 {blocked, Answer(200, R"({"errors": [{"message": "Is in clean status"}]})")});
  EXPECT_EQ(Must(refused.forge->TryAutoMerge(refused.context, 1, "abc")), "Is in clean status");
  Script garbled(GitHub(), {blocked, Answer(200, "<html>")});
  EXPECT_NE(Must(garbled.forge->TryAutoMerge(garbled.context, 1, "abc")), "");
  Script stale(GitHub(), {MergeState("CLEAN", {"isInMergeQueue"})});
  EXPECT_TRUE(Says(Must(stale.forge->TryAutoMerge(stale.context, 1, "def")), {"last push"}));
}

TEST(GitHubForge, NamesFailedStatusesWithoutTheRightToReadCheckRuns) {
  Script script(GitHub(), {Answer(403, "{}"), Answer(200, R"({"statuses": [
      {"context": "a", "state": "error"}, {"context": "b", "state": "pending"}]})")});
  EXPECT_THAT(Must(script.forge->ListFailedChecks(script.context, "abc")), ElementsAre("a"));
  Script blind(GitHub(), {Answer(403, "{}")});
  EXPECT_FALSE(blind.forge->ListFailedChecks(blind.context, "abc"));
}

TEST(GitLabForge, ExplainsWhyAutoMergeIsNotOn) {
  const struct {
    const char* request;
    int status;
    size_t calls;
    test::Phrases obstacle;
  } cases[] = {
      {R"({"sha": "abc", "merge_when_pipeline_succeeds": true})", 500, 1},
      {R"({"sha": "old", "merge_when_pipeline_succeeds": true})", 500, 1, {"last push"}},
      {R"({"sha": "abc", "detailed_merge_status": "preparing"})", 500, 1, {"still preparing"}},
      {R"({"sha": "abc", "detailed_merge_status": "conflict"})", 405, 2, {"405", "conflict"}},
      {R"({"sha": "abc", "detailed_merge_status": "mergeable"})", 401, 2, {"role may not merge"}},
      {R"({"sha": "abc", "detailed_merge_status": "ci_still_running"})", 200, 2},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.request);
    Script script(GitLab(), {Answer(200, each.request), Answer(each.status, "{}")});
    EXPECT_TRUE(Says(Must(script.forge->TryAutoMerge(script.context, 1, "abc")), each.obstacle));
    EXPECT_EQ(script.calls().size(), each.calls);
  }
}

TEST(GitLabForge, MergesDirectlyOnlyAfterTwoRefusalsWithNoPipeline) {
  for (const bool has_pipeline : {false, true}) {
    const http::Response request = Answer(
        200, fmt::format(
                 R"({{"sha": "abc", "detailed_merge_status": "mergeable", "head_pipeline": {}}})",
                 has_pipeline ? R"({"status": "failed"})" : "null"));
    Script script(GitLab(),
                  {request, Answer(405, "{}"), request, Answer(405, "{}"), Answer(200, "{}")});
    EXPECT_NE(Must(script.forge->TryAutoMerge(script.context, 1, "abc")), "");
    EXPECT_EQ(Must(script.forge->TryAutoMerge(script.context, 1, "abc")).empty(), !has_pipeline);
    EXPECT_EQ(script.calls().back().body["auto_merge"].AsBool(), has_pipeline);
    EXPECT_EQ(script.calls().back().body["sha"].AsString(), "abc");
  }
}

TEST(GitLabForge, FindsARequestThatIsBeingMergedAndLeavesItAlone) {
  const std::string locked = R"({"iid": 4, "state": "locked", "source_branch": "b",
                                 "source_project_id": 1, "target_project_id": 1})";
  Script script(GitLab(),
                {Answer(200, "[]"), Answer(200, "[" + locked + "]"), Answer(200, locked)});
  EXPECT_EQ(Must(script.forge->FindOpen(script.context, "b")).value().number, 4);
  EXPECT_TRUE(script.calls().back().line.contains("state=locked"));
  EXPECT_TRUE(script.forge->Close(script.context, 4, "withdrawn"));
  EXPECT_TRUE(script.calls().back().line.starts_with("GET "));
}

TEST(GitLabForge, NamesTheFailedJobsOfAPipelineForMergedResults) {
  Script script(GitLab(), {Answer(200, R"({"sha": "abc",
      "head_pipeline": {"sha": "def", "ref": "refs/merge-requests/1/merge"}})"),
                           Answer(200, R"([{"name": "a", "status": "failed"},
      {"name": "b", "status": "failed", "allow_failure": true}, {"name": "c", "status": "running"}])")});
  Must(script.forge->Get(script.context, 1));
  EXPECT_THAT(Must(script.forge->ListFailedChecks(script.context, "abc")), ElementsAre("a"));
  EXPECT_TRUE(script.calls().back().line.contains("/commits/def/statuses"));
}

TEST(GitLabForge, DisarmsCommandsAndNothingElse) {
  EXPECT_EQ(DisarmForGitLab("/merge\r\n/close\r/lock"), " /merge\n /close\n /lock");
  EXPECT_EQ(DisarmForGitLab("``\r``"), "``\n``");
  EXPECT_EQ(DisarmForGitLab("Fixes #1, (closing:  g/r#2)"),
            "Fixes\u00a0#1, (closing:\u00a0 g/r#2)");
  EXPECT_EQ(DisarmForGitLab("prefix #1 a/b\n<!-- x -->"), "prefix #1 a/b\n<!-- x -->");
}

}  // namespace
}  // namespace flux::delivery::forge
