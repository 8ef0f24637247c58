// Finding a host's API, and what all hosts share: the token, rate limits, paging and errors.
#include <gtest/gtest.h>

#include <chrono>
#include <string>

#include "internal/base/format.h"
#include "tests/support/messages.h"
#include "tests/unit/delivery/forge_script.h"

namespace flux::delivery::forge {
namespace {

using namespace std::chrono_literals;
using test::ErrorText;
using test::Fails;
using test::Must;
using test::Says;

source::GitSettings Enterprise() { return SettingsFor("https://git.test/o/r", "github"); }

TEST(ForgeHosts, DerivesTheApiAndTheProject) {
  const struct {
    const char* url;
    const char* host;
    const char* api_url;
    std::string expected;
  } cases[] = {
      {"https://github.com/o/r.git", "", "", "https://api.github.com/repos/o/r/pulls"},
      {"https://www.GitHub.com/o/r/", "", "", "https://api.github.com/repos/o/r/pulls"},
      {"git@github.com:o/r.js.git", "", "", "https://api.github.com/repos/o/r.js/pulls"},
      {"ssh://git@ssh.github.com:443/o/r", "", "", "https://api.github.com/repos/o/r/pulls"},
      {"acme@Acme.ghe.com:o/r.git", "", "", "https://api.acme.ghe.com/repos/o/r/pulls"},
      {"https://git.test:8443/o/r", "github", "", "https://git.test:8443/api/v3/repos/o/r/pulls"},
      {"ssh://git@git.test:2222/o/r", "github", "", "https://git.test/api/v3/repos/o/r/pulls"},
      {"git@git.test:o/r", "github", "https://git.test/",
       "https://git.test/api/v3/repos/o/r/pulls"},
      {"git@git.test:o/r", "github", "https://api.git.test",
       "https://api.git.test/repos/o/r/pulls"},
      {"https://gitlab.com/g/s/r.git", "", "",
       "https://gitlab.com/api/v4/projects/g%2Fs%2Fr/merge_requests"},
      {"ssh://git@altssh.gitlab.com:443/g/r.git", "", "",
       "https://gitlab.com/api/v4/projects/g%2Fr/merge_requests"},
      {"https://staging.gitlab.com/g/r", "gitlab", "",
       "https://staging.gitlab.com/api/v4/projects/g%2Fr/merge_requests"},
      {"ssh://git@[::1]:22/g/r", "gitlab", "",
       "https://[::1]/api/v4/projects/g%2Fr/merge_requests"},
      {"https://git.test/lab/g/r", "gitlab", "https://git.test/lab/api/v4/",
       "https://git.test/lab/api/v4/projects/g%2Fr/merge_requests"},
      {"https://git.test/lab/g/r", "gitlab", "https://git.test/lab",
       "https://git.test/lab/api/v4/projects/g%2Fr/merge_requests"},
      {"git@git.test:lab/r", "gitlab", "https://git.test/lab",
       "https://git.test/lab/api/v4/projects/lab%2Fr/merge_requests"},
      {"http://git.test/tea/o/r.git", "gitea", "", "http://git.test/tea/api/v1/repos/o/r/pulls"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.url);
    source::GitSettings settings = SettingsFor(each.url, each.host);
    settings.pull_request.api_url = each.api_url;
    Script script(settings, {Answer(200, "{}")});
    Must(script.forge->Get(script.context, 7));
    EXPECT_EQ(script.calls().at(0).line, "GET " + each.expected + "/7");
  }
}

TEST(ForgeHosts, TakesTheTokenFromGitsCredential) {
  for (const char* login : {"me:s3cret", "s3cret", "s3cret:x-oauth-basic"}) {
    source::GitSettings settings =
        SettingsFor(fmt::format("https://{}@git.test/o/r", login), "github");
    settings.pull_request.token = Secret();
    Script script(settings, {Answer(200, "[]")});
    EXPECT_TRUE(script.forge->CheckAccess(script.context));
    EXPECT_EQ(script.calls().at(0).authorization, "Bearer s3cret") << login;
    EXPECT_FALSE(script.calls().at(0).line.contains("s3cret"));
  }
}

TEST(ForgeHosts, RefusesWhatCannotBeDerived) {
  const struct {
    const char* url;
    const char* host;
    const char* words;
  } cases[] = {
      {"https://u:p@git.test/o/r", "", "Set git.pull_request.host"},
      {"https://u:p@notgithub.com/o/r", "", "Set git.pull_request.host"},
      {"https://u:p@git.test/r.git", "github", "does not name an owner"},
      {"git@git.test:o/r", "gitlab", "Set git.pull_request.token"},
      {"https://gitlab-ci-token:job@git.test/o/r", "gitlab", "Set git.pull_request.token"},
  };
  for (const auto& each : cases) {
    source::GitSettings settings = SettingsFor(each.url, each.host);
    settings.pull_request.token = Secret();
    EXPECT_TRUE(
        Says(ErrorText(OpenForge(settings, std::make_shared<ScriptedHost>())), {each.words}))
        << each.url;
  }
}

TEST(ForgeApi, WaitsAsLongAsARateLimitAsks) {
  const struct {
    http::Response limit;
    Duration pause;
  } cases[] = {
      {Answer(403, "{}", {{"Retry-After", "90"}}), 90s},
      {Answer(429, "Retry later", {{"retry-after", "7"}}), 7s},
      {Answer(403, "{}", {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1800000300"}}),
       300s},
      {Answer(429, "", {{"RateLimit-Remaining", "0"}, {"RateLimit-Reset", "1800000040"}}), 40s},
      {Answer(429, "", {{"RateLimit-Remaining", "0"}, {"RateLimit-Reset", "20"}}), 20s},
      {Answer(403, R"({"message": "You have exceeded a secondary rate limit."})"), 60s},
      {Answer(429, R"({"message": {"error": "It has been requested too many times."}})"), 60s},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.pause / 1s);
    Script script(Enterprise(), {each.limit, Answer(200, "[]")});
    EXPECT_TRUE(script.forge->CheckAccess(script.context));
    ASSERT_EQ(script.calls().size(), 2U);
    EXPECT_GE(script.calls()[1].time, each.pause);
    EXPECT_LE(script.calls()[1].time, each.pause + 1s);
  }
}

TEST(ForgeApi, SendsNothingWhileTheQuotaIsUsedUp) {
  Script script(
      Enterprise(),
      {Answer(200, "[]", {{"X-RateLimit-Remaining", "0"}, {"X-RateLimit-Reset", "1800001799"}})});
  EXPECT_TRUE(script.forge->CheckAccess(script.context));
  EXPECT_TRUE(Fails(script.forge->CheckAccess(script.context), ErrorCode::kUnavailable,
                    "rate limit allows no request for another 30m"));
  EXPECT_EQ(script.calls().size(), 1U);
  EXPECT_EQ(script.clock.elapsed(), 0s);
}

TEST(ForgeApi, GivesUpOnAFailingHostAfterAMinute) {
  Script script(Enterprise(), {Answer(502, "<html>")});
  EXPECT_TRUE(Fails(script.forge->CheckAccess(script.context), ErrorCode::kUnavailable, "502"));
  EXPECT_GE(script.clock.elapsed(), 60s);
  EXPECT_LE(script.clock.elapsed(), 62s);
}

TEST(ForgeApi, CountsPagesItselfAndPassesOverForks) {
  const auto page = [](int number, const char* repository) {
    return fmt::format(R"([{{"number": {}, "state": "open", "base": {{"repo": {{"id": 1}}}},
                           "head": {{"ref": "a/b", "repo": {}}}}}])",
                       number, repository);
  };
  const http::Header next{"Link", R"(<https://other.test/x>; rel="next")"};
  Script script(Enterprise(),
                {Answer(200, page(9, R"({"id": 2})"), {next}), Answer(200, page(8, "null"), {next}),
                 Answer(200, page(3, R"({"id": 1})"))});
  EXPECT_EQ(Must(script.forge->FindOpen(script.context, "a/b")).value().number, 3);
  ASSERT_EQ(script.calls().size(), 3U);
  EXPECT_EQ(
      script.calls()[2].line,
      "GET https://git.test/api/v3/repos/o/r/pulls?state=open&head=o%3Aa%2Fb&per_page=50&page=3");
}

TEST(ForgeApi, ExplainsARefusal) {
  const struct {
    http::Response answer;
    ErrorCode code;
    const char* words;
  } cases[] = {
      {Answer(401, R"({"message": "s3cret is bad"})"), ErrorCode::kUnauthenticated,
       "((the token) is bad). The host does not accept the token."},
      {Answer(403, R"({"message": "No"})",
              {{"x-accepted-github-permissions", "pull_requests=read"}}),
       ErrorCode::kForbidden, "(No; it needs pull_requests=read). The token lacks the right"},
      {Answer(403, R"({"error": "insufficient_scope", "error_description": "More"})"),
       ErrorCode::kForbidden, "(insufficient_scope: More)"},
      {Answer(404, "{}"), ErrorCode::kForbidden, "or api_url is wrong"},
      {Answer(422, R"({"message": "Invalid", "errors": [{"field": "base", "code": "missing"}]})"),
       ErrorCode::kFailed, "(Invalid: base missing)"},
      {Answer(301, "", {{"Location", "https://other.test"}}), ErrorCode::kFailed,
       "follows no redirect"},
      {Answer(200, "<html>"), ErrorCode::kFailed, "not the API's JSON"},
      {Answer(200, R"({"status": "ok"})"), ErrorCode::kFailed, "not the API's JSON"},
  };
  for (const auto& each : cases) {
    Script script(Enterprise(), {each.answer});
    EXPECT_TRUE(Fails(script.forge->FindOpen(script.context, "b"), each.code, each.words));
    EXPECT_EQ(script.calls().size(), 1U);
  }
}

// A forge whose credential gives "Bearer t1", and the next number each time that it is renewed.
struct AppScript : Script {
  explicit AppScript(std::deque<http::Response> answers)
      : Script(Enterprise(), std::move(answers)) {
    const Credential app{[this](const Context&) {
                           return Result<Secret>(Secret(fmt::format("Bearer t{}", minted)));
                         },
                         [this] { ++minted; }};
    forge = NewGitHub(Api(host, app), {"https://git.test", "o/r"});
  }

  int minted = 1;
};

TEST(ForgeApi, RenewsAnAppsTokenAndWaitsForTheHostToKnowIt) {
  AppScript script({Answer(404, "{}"), Answer(200, "[]"), Answer(401, "{}"), Answer(401, "{}"),
                    Answer(200, "[]")});
  EXPECT_TRUE(script.forge->CheckAccess(script.context));
  EXPECT_TRUE(script.forge->CheckAccess(script.context));
  EXPECT_EQ(script.calls().at(2).authorization, "Bearer t1");
  EXPECT_EQ(script.calls().at(4).authorization, "Bearer t2");
}

TEST(ForgeApi, BlamesTheAppOnceItsTokenIsNoLongerNew) {
  for (const int status : {401, 403}) {
    AppScript script({Answer(status, "{}")});
    EXPECT_TRUE(
        Says(ErrorText(script.forge->CheckAccess(script.context)), {"Install the GitHub App"}));
    EXPECT_EQ(script.minted, 1);
    EXPECT_LE(script.clock.elapsed(), 12s);
  }
}

}  // namespace
}  // namespace flux::delivery::forge
