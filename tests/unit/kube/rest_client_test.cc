#include "internal/kube/rest_client.h"

#include <deque>

#include "internal/base/encoding.h"
#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/kube/lenient_apply.h"
#include "tests/support/fake_clock.h"
#include "tests/support/scratch.h"

namespace flux::kube {
namespace {

using std::chrono::seconds;
using test::Fails;
using test::Must;
using Strings = std::vector<std::string>;

// Gives the replies in order, and then an empty object.
class ScriptedServer final : public http::Client {
 public:
  Result<http::Response> Send(const Context&, const http::Request& request) override {
    const std::scoped_lock lock(mutex_);
    paths.push_back(ReplaceAll(request.url, "https://c.test", ""));
    logins.push_back(request.authorization.Reveal());
    if (replies.empty()) return http::Response{200, {}, "{}"};
    Result<http::Response> reply = replies.front();
    replies.pop_front();
    return reply;
  }

  std::deque<Result<http::Response>> replies;
  Strings paths;
  Strings logins;

 private:
  std::mutex mutex_;
};

http::Response Ok(std::string body) { return {200, {}, std::move(body)}; }

http::Response Refusal(int status, std::string_view message = "no") {
  return {status, {}, fmt::format(R"({{"kind": "Status", "message": {}}})", Quote(message))};
}

class RestClientTest : public ::testing::Test {
 protected:
  std::shared_ptr<Client> Connect(RateLimit limit = {}) const {
    return NewRestClient(connection, server, std::make_shared<RateLimiter>(limit));
  }

  // The plugin counts its runs in $n.
  void UsePlugin(const std::string& script) {
    const std::string counted = R"sh(echo >>"$RUNS"; n=$(wc -l <"$RUNS"); )sh" + script;
    connection.exec = ExecPlugin{{"client.authentication.k8s.io/v1",
                                  "sh",
                                  {"-c", counted},
                                  {{"RUNS", scratch.path() + "/runs"}, {"API_TOKEN", "MARKER"}}}};
  }
  static std::string Printing(std::string_view status, std::string_view version = "v1") {
    return fmt::format(R"(cat <<END
{{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/{}", "status": {{{}}}}}
END)",
                       version, status);
  }

  const ObjectRef pod{"v1", "Pod", "apps", "web"};
  const Node new_pod = Node::Map(
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", Node::Map({{"namespace", "apps"}})}});
  test::ScratchDirectory scratch;
  test::FakeClock clock;
  Context context{{}, clock};
  Connection connection{"https://c.test"};
  std::shared_ptr<ScriptedServer> server = std::make_shared<ScriptedServer>();
};

TEST_F(RestClientTest, PacesRequestsAfterTheBurstAndNeverBlamesTheLimiter) {
  const auto client = Connect({.qps = 2, .burst = 3});
  for (int i = 0; i < 3; ++i) Must(client->Get(context, pod));
  EXPECT_EQ(clock.elapsed(), seconds(0));
  for (int i = 0; i < 4; ++i) Must(client->Get(context, pod));
  EXPECT_EQ(clock.elapsed(), seconds(2));
  EXPECT_EQ(client->Get(context.WithTimeout(std::chrono::milliseconds(100)), pod).error().message,
            "cannot get Pod apps/web at https://c.test: timed out after 100ms");
}

TEST_F(RestClientTest, ReadsAKindWholeOnceAProxyHasRefusedItsMetadata) {
  const auto client = Connect();
  const ListQuery query{.api_version = "v1", .kind = "Secret", .metadata_only = true};
  const http::Response whole =
      Ok(R"({"items": [{"metadata": {"name": "a"}, "data": {"k": "v"}}]})");
  server->replies = {Refusal(400), whole, whole};
  for (const size_t requests : {2, 3}) {
    const std::vector<Node> items = Must(client->List(context, query));
    EXPECT_EQ(ObjectRef::Of(items.at(0)).ToString(), "Secret a");
    EXPECT_TRUE(items.at(0)["data"].is_null());
    EXPECT_EQ(server->paths.size(), requests);
  }
  server->replies.assign(2, Refusal(400, "bad selector"));
  EXPECT_TRUE(Fails(Connect()->List(context, query), ErrorCode::kInvalid, "bad selector"));
}

TEST_F(RestClientTest, AFilteredListReadsPagesUntilItHasKeptEnough) {
  server->replies.assign(9,
                         Ok(R"({"metadata": {"continue": "more"}, "items": [{"ok": true}, {}]})"));
  const ListQuery query{
      .api_version = "v1", .kind = "Pod", .max_items = 3, .keep = [](const Node& item) {
        return item["ok"].AsBool();
      }};
  EXPECT_EQ(Must(Connect()->List(context, query)).size(), 3);
  EXPECT_EQ(server->paths.size(), 3);
}

TEST_F(RestClientTest, WaitsAsLongAsABusyServerAsks) {
  server->replies.assign(8, http::Response{429, {{"retry-after", "5"}}});
  Must(Connect()->Create(context, new_pod));
  EXPECT_EQ(clock.elapsed(), seconds(40));
}

TEST_F(RestClientTest, RetriesAreBoundedAndKeepTheCause) {
  server->replies.assign(50, Refusal(503, "etcd is away"));
  EXPECT_TRUE(Fails(Connect()->Get(context, pod), ErrorCode::kUnavailable, "etcd is away"));
  EXPECT_EQ(server->paths.size(), 6);
  server->replies.assign(50, Refusal(429, "too many"));
  EXPECT_TRUE(Fails(Connect()->Get(context, pod), ErrorCode::kUnavailable, "too many"));
  EXPECT_EQ(server->paths.size(), 6 + 11);
  EXPECT_TRUE(Fails(Connect()->Get(context.WithTimeout(seconds(1)), pod),
                    ErrorCode::kDeadlineExceeded, "too many"));
}

TEST_F(RestClientTest, RepeatsOnlyWhatIsHarmlessAfterALostConnection) {
  server->replies = {Fail(ErrorCode::kUnavailable, "lost")};
  EXPECT_TRUE(Connect()->Patch(context, pod, Node::Map()));
  server->replies = {Fail(ErrorCode::kUnavailable, "lost")};
  EXPECT_TRUE(Fails(Connect()->Create(context, new_pod), ErrorCode::kUnavailable, "lost"));
}

TEST_F(RestClientTest, AnExpiredListStartsAgain) {
  server->replies = {Ok(R"({"items": [{"n": 1}], "metadata": {"continue": "a+b="}})"), Refusal(410),
                     Ok(R"({"items": [], "metadata": {"continue": "c"}})"),
                     Ok(R"({"items": [{"n": 2}]})")};
  EXPECT_EQ(Must(Connect()->List(context, {"v1", "Pod", "", "a=b"})),
            std::vector{Node::Map({{"n", 2}, {"apiVersion", "v1"}, {"kind", "Pod"}})});
  const std::string first = "/api/v1/pods?labelSelector=a%3Db&limit=500";
  EXPECT_EQ(server->paths,
            (Strings{first, first + "&continue=a%2Bb%3D", first, first + "&continue=c"}));
}

TEST_F(RestClientTest, ABadNameNeverReachesTheCollection) {
  for (const ObjectRef& ref : std::vector<ObjectRef>{{"v1", "Pod", "apps", ""},
                                                     {"v1", "Pod", "apps", ".."},
                                                     {"v1", "Pod", "apps", "a/b"},
                                                     {"v1", "Pod", "", "web"}}) {
    EXPECT_TRUE(Fails(Connect()->Delete(context, ref), ErrorCode::kInvalid, "name"));
  }
  EXPECT_EQ(server->paths, Strings());
}

TEST_F(RestClientTest, AnotherKindOfServerDoesNotPassForAnEmptyCluster) {
  for (const int status : {200, 404}) {
    server->replies = {http::Response{status, {}, "<html>"}};
    EXPECT_TRUE(Fails(Connect()->Get(context, pod), ErrorCode::kFailed, "Kubernetes API server?"));
  }
}

TEST_F(RestClientTest, DiscoveryOnAnOldServerSurvivesABrokenGroup) {
  server->replies = {Ok("{}"), Ok(R"({"groups": [{"versions": [{"groupVersion": "broken.test/v1"}]},
                                                 {"versions": [{"groupVersion": "a.test/v2"}]}]})"),
                     Refusal(403), Ok(R"({"resources": [{"name": "mice/status", "kind": "Mouse"},
                                                        {"name": "mice", "kind": "Mouse"}]})")};
  EXPECT_EQ(Must(Connect()->Resolve(context, "", "Mouse")),
            (Resource{"a.test", "v2", "Mouse", "mice", false}));
}

TEST_F(RestClientTest, AWebhookThatEchoesASecretShowsNoValue) {
  const std::string value = "first \"MARKER\"\nsecond MARKER";
  const Node secret =
      Node::Map({{"apiVersion", "v1"},
                 {"kind", "Secret"},
                 {"metadata", Node::Map({{"namespace", "apps"}, {"name", "login"}})},
                 {"data", Node::Map({{"key", Base64Encode(value)}})}});
  server->replies = {
      Refusal(400, fmt::format("denied {}, {}, {}", value, Quote(value), Base64Encode(value)))};
  EXPECT_EQ(Connect()->Apply(context, secret, {"test"}).error().message,
            "cannot apply Secret apps/login at https://c.test: denied (hidden)\n(hidden), "
            "\"(hidden)\\n(hidden)\", (hidden)");
}

TEST_F(RestClientTest, RereadsATokenFileEveryMinuteAndAfterARefusal) {
  connection.token_file = scratch.Write("token", "one\n");
  const auto client = Connect();
  Must(client->Get(context, pod));
  scratch.Write("token", "two");
  Must(client->Get(context, pod));
  clock.Advance(seconds(60));
  server->replies = {Ok("{}"), Refusal(401)};
  Must(client->Get(context, pod));
  scratch.Write("token", "three");
  Must(client->Get(context, pod));
  EXPECT_EQ(server->logins,
            (Strings{"Bearer one", "Bearer one", "Bearer two", "Bearer two", "Bearer three"}));
}

TEST_F(RestClientTest, APluginRunsOnceForManyThreadsAndAgainAtExpiry) {
  if (test::kIsWindows) GTEST_SKIP();
  UsePlugin(Printing(R"("token": "t$n", "expirationTimestamp": "2027-01-15T08:00:05Z")"));
  const auto client = Connect();
  Must(ParallelFor(4, 4, [&](size_t) -> Status { return client->Delete(context, pod); }));
  EXPECT_EQ(server->logins, Strings(4, "Bearer t1"));
  clock.Advance(seconds(5));
  Must(client->Get(context, pod));
  EXPECT_EQ(server->logins.back(), "Bearer t2");
}

TEST_F(RestClientTest, ARefusedRequestIsReplayedOnceWithANewCredential) {
  if (test::kIsWindows) GTEST_SKIP();
  UsePlugin(Printing(R"("token": "t$n")"));
  server->replies.assign(5, Refusal(401));
  EXPECT_TRUE(Fails(Connect()->Get(context, pod), ErrorCode::kUnauthenticated, "credentials"));
  EXPECT_EQ(server->logins, (Strings{"Bearer t1", "Bearer t2"}));
}

TEST_F(RestClientTest, ABrokenPluginIsExplainedWithoutItsSecrets) {
  if (test::kIsWindows) GTEST_SKIP();
  for (const auto& [script, words] : std::vector<std::pair<std::string, const char*>>{
           {"echo log in, $API_TOKEN >&2; exit 1", "status 1. It said:\nlog in, (hidden)"},
           {"echo MARKER", "did not print an ExecCredential"},
           {Printing(""), "neither a token nor"},
           {Printing(R"("token": "MARKER")", "v1beta1"), "but is configured with"},
       }) {
    UsePlugin(script);
    const Result<Node> reply = Connect()->Get(context, pod);
    ASSERT_TRUE(Fails(reply, ErrorCode::kUnauthenticated, words));
    EXPECT_FALSE(reply.error().message.contains("MARKER"));
  }
  connection.exec->program.command = "no-such-plugin";
  connection.exec->install_hint = "Install it";
  EXPECT_TRUE(Fails(Connect()->Get(context, pod), ErrorCode::kUnauthenticated, "\nInstall it"));
}

TEST_F(RestClientTest, APluginThatNeverReturnsIsStopped) {
  if (test::kIsWindows) GTEST_SKIP();
  UsePlugin("exec sleep 600");
  connection.exec->timeout = std::chrono::milliseconds(100);
  EXPECT_TRUE(Fails(Connect()->Get(Context(), pod), ErrorCode::kUnauthenticated,
                    "plugin sh timed out after 100ms"));
}

TEST_F(RestClientTest, ClassifiesARejectionByTheServersWordsAlone) {
  Node object = Node::Map({{"apiVersion", "v1"}, {"kind", "ConfigMap"}});
  object.Ensure("metadata") = Node::Map({{"name", "denied"}, {"namespace", "apps"}});
  Rejection rejection;
  for (const auto& [said, by_admission] : std::vector<std::pair<std::string, bool>>{
           {R"(admission webhook "w" denied the request)", true},
           {"data: Forbidden: field is immutable", false},
           {R"(admission webhook "w" does not support dry run)", true}}) {
    server->replies = {Refusal(400, said)};
    EXPECT_TRUE(
        Fails(Connect()->Apply(context, object, {.manager = "test", .rejection = &rejection}),
              ErrorCode::kInvalid, said));
    EXPECT_EQ(rejection.by_admission, by_admission) << said;
  }
  Must(Connect()->Apply(context, object, {.manager = "test", .rejection = &rejection}));
  EXPECT_FALSE(rejection.by_admission);
}

TEST_F(RestClientTest, AppliesAgainWithoutTheFieldsThatTheServerDoesNotKnow) {
  Node object = Node::Map({{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"a", "1"}, {"b", "2"}});
  object.Ensure("metadata") = Node::Map({{"name", "c"}, {"namespace", "apps"}, {"colour", "red"}});
  server->replies = {
      Refusal(500,
              "failed to create typed patch object: errors:\n  .a: field not declared in schema\n  "
              ".metadata.colour: field not declared in schema"),
      Refusal(400, ".b: field not declared in schema")};
  EXPECT_EQ(Must(ApplyKnownFields(context, *Connect(), object, {"test"})).unknown_fields,
            (Strings{".a", ".metadata.colour", ".b"}));
}

}  // namespace
}  // namespace flux::kube
