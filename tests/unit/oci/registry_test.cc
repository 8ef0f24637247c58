#include <deque>
#include <filesystem>

#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/oci/digest.h"
#include "internal/oci/limits.h"
#include "internal/oci/network_registry.h"
#include "internal/oci/pool.h"
#include "tests/support/fake_clock.h"
#include "tests/support/scratch.h"
#include "tests/support/tar_builder.h"

namespace flux::oci {
namespace {

using http::Response;
using test::Fails;
using test::Must;
using Lines = std::vector<std::string>;

constexpr const char* kIndexType = "application/vnd.oci.image.index.v1+json";
constexpr const char* kBasic = "Basic bWU6aHVudGVyMg==";

// Gives its replies in order, and opens no connection. It records each request as
// "URL authorization body".
struct ScriptedClient final : http::Client {
  Result<Response> Send(const Context&, const http::Request& request) override {
    const std::lock_guard lock(mutex);
    sent.emplace_back(
        Trim(fmt::format("{} {} {}", request.url, request.authorization.Reveal(), request.body)));
    if (replies.empty()) return Fail(ErrorCode::kFailed, "unexpected request for {}", request.url);
    Result<Response> reply = std::move(replies.front());
    replies.pop_front();
    if (reply && reply->status == 200 && request.on_body) {
      TRY(request.on_body(std::exchange(reply->body, "")));
    }
    return reply;
  }

  std::mutex mutex;
  std::deque<Result<Response>> replies;
  Lines sent;
};

Response Ok(std::string body, std::vector<http::Header> headers = {}) {
  return {200, std::move(headers), std::move(body)};
}
Response Moved(std::string location) { return {307, {{"Location", std::move(location)}}}; }
Response AskBasic() { return {401, {{"www-authenticate", R"(Basic realm="x")"}}}; }
Response AskBearer(std::string_view realm = "https://auth.test/token") {
  return {401, {{"WWW-Authenticate", fmt::format(R"(Bearer realm="{}",service="s")", realm)}}};
}
Response Token(std::string_view token) { return Ok(fmt::format(R"({{"token": "{}"}})", token)); }
Result<Response> NoTls() { return Fail(ErrorCode::kFailed, "wrong version number"); }
Result<Response> Down() { return Fail(ErrorCode::kUnavailable, "cannot reach it"); }

std::string Listed(std::string_view type, std::string_view bytes, std::string_view more = "") {
  return fmt::format(R"({{"mediaType": "{}", "digest": "{}", "size": {}{}}})", type,
                     DigestOf(bytes), bytes.size(), more);
}
std::string Layer() { return test::TarGz({{"app.yaml", "kind: Namespace"}}); }
std::string Manifest() {
  return fmt::format(R"({{"layers": [{}, {}]}})", Listed("first", Layer()), Listed("second", "2"));
}
Response Index(const std::string& children) {
  return Ok(R"({"manifests": [)" + children + "]}", {{"Content-Type", kIndexType}});
}
std::string At(std::string_view rest) {
  return fmt::format("https://registry.test/v2/org/app/{}", rest);
}

class RegistryTest : public ::testing::Test {
 protected:
  // Starts afresh, as a new process with the same cache directory would.
  void Start(std::deque<Result<Response>> replies) {
    client = std::make_shared<ScriptedClient>();
    client->replies = std::move(replies);
    registry = NewNetworkRegistry(access, client, std::make_shared<LayerCache>(cache.path()));
  }
  void LogIn() { access.credential = Credential{"me", Secret("hunter2")}; }
  Result<Resolved> Resolve(const RefChoice& ref = {}, const LayerSelector& selector = {}) {
    return registry->Resolve(Context({}, clock), ref, selector);
  }
  Result<std::shared_ptr<const FileView>> Pull(const std::string& layer = Layer()) {
    return registry->Pull(Context({}, clock), {.layer = {"", DigestOf(layer), layer.size()}});
  }

  test::FakeClock clock;
  test::ScratchDirectory cache;
  Access access{.address = {"registry.test", "org/app"}};
  std::shared_ptr<ScriptedClient> client;
  std::shared_ptr<Registry> registry;
};

TEST_F(RegistryTest, RefsHaveFluxsPrecedenceAndSpelling) {
  const std::string digest = DigestOf(Manifest());
  Start({Ok(Manifest()), Ok(Manifest()), Ok(Manifest())});
  EXPECT_EQ(Must(Resolve()),
            (Resolved{"latest@" + digest, digest, {"first", DigestOf(Layer()), Layer().size()}}));
  EXPECT_EQ(Must(Resolve({.tag = "v1"}, {"second", "copy"})).layer.digest, DigestOf("2"));
  EXPECT_EQ(Must(Resolve({.digest = digest, .semver = "*", .tag = "v1"})).revision, digest);
  EXPECT_EQ(client->sent,
            (Lines{At("manifests/latest"), At("manifests/v1"), At("manifests/" + digest)}));
}

TEST_F(RegistryTest, RangeReadsEveryPageFromTheRegistryItself) {
  Start(
      {Ok(R"({"tags": ["1.0.0"]})", {{"Link", R"(<?last=a>; rel="next")"}}),
       Ok(R"({"tags": ["1.1.0"]})", {{"Link", "<https://other.test/v2/org/app/tags/list?last=b>"}}),
       Ok(R"({"tags": null})"), Ok(Manifest())});
  EXPECT_TRUE(Must(Resolve({.semver = "1.x", .tag = "v1"})).revision.starts_with("1.1.0@sha256:"));
  EXPECT_EQ(client->sent, (Lines{At("tags/list?n=1000"), At("tags/list?last=a"),
                                 At("tags/list?last=b"), At("manifests/1.1.0")}));
  Start(std::deque<Result<Response>>(kMaxTagPages, Ok("{}", {{"Link", "<?again>"}})));
  EXPECT_TRUE(Fails(Resolve({.semver = "*"}), ErrorCode::kInvalid, "longer than the limit"));
}

TEST_F(RegistryTest, IndexGivesItsOwnDigestAndTheLayerForLinuxAmd64) {
  const Response index =
      Index(Listed("", "arm", R"(, "platform": {"os": "linux", "architecture": "arm64"})") + "," +
            Listed("", Manifest()));
  Start({index, Ok(Manifest())});
  const Resolved resolved = Must(Resolve());
  EXPECT_EQ(resolved.revision, "latest@" + DigestOf(index.body));
  EXPECT_EQ(resolved.layer.digest, DigestOf(Layer()));

  std::deque<Result<Response>> nested = {Ok(Manifest())};
  for (int i = 0; i <= kMaxIndexDepth; ++i)
    nested.emplace_front(Index(Listed("", nested.front()->body)));
  Start(nested);
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kInvalid, "nested"));
}

TEST_F(RegistryTest, FailuresHaveTheirCodesAndHoldNoSecret) {
  using enum ErrorCode;
  struct Case {
    ErrorCode code;
    std::string words;
    std::deque<Result<Response>> replies;
    RefChoice ref;
    LayerSelector selector;
  };
  const Response echo{401, {}, R"({"errors": [{"code": "UNAUTHORIZED", "message": "hunter2"}]})"};
  LogIn();
  for (const Case& c : std::vector<Case>{
           {kNotFound, R"(tag "v9")", {Response{404}}, {.tag = "v9"}},
           {kNotFound, "digest \"" + DigestOf(""), {Response{404}}, {.digest = DigestOf("")}},
           {kNotFound, "repository does not exist", {Response{404}}, {.semver = "*"}},
           {kNotFound, "2.x", {Ok(R"({"tags": ["1.0.0"]})")}, {.semver = "2.x"}},
           {kUnauthenticated, "refused the login (HTTP 401 UNAUTHORIZED)", {AskBasic(), echo}},
           {kUnauthenticated, "refused the login", {AskBearer(), echo}},
           {kUnauthenticated, "refused the login", {AskBearer(), Token("hunter2"), AskBearer()}},
           {kUnauthenticated,
            "redirects to other.test",
            {Moved("https://other.test/?hunter2"), AskBearer()}},
           {kForbidden, "HTTP 403", {Response{403}}},
           {kUnavailable, "cannot reach", {5, Down()}},
           {kUnavailable, "HTTP 503", {5, Response{503}}},
           {kFailed, "wrong version", {NoTls()}},
           {kFailed, "HTTP 418", {Response{418}}},
           {kFailed, "token service auth.test answered HTTP 404", {AskBearer(), Response{404}}},
           {kFailed, "holds no token", {AskBearer(), Ok("hunter2")}},
           {kFailed, "no valid URL", {AskBearer("nowhere")}},
           {kFailed, "uses HTTPS", {AskBearer("http://auth.test/")}},
           {kFailed, "internal address", {AskBearer("https://10.0.0.1/")}},
           {kFailed, "internal address", {AskBearer(), Moved("https://[::1]/")}},
           {kFailed, "internal address", {Moved("https://192.168.0.1/?hunter2")}},
           {kFailed, "not safe", {Moved("http://registry.test/")}},
           {kFailed, "more than 10 times", {11, Moved("/again")}},
           {kInvalid, "corrupt", {Ok(Manifest())}, {.digest = DigestOf("")}},
           {kInvalid, "corrupt", {Ok(Manifest(), {{"Docker-Content-Digest", DigestOf("")}})}},
           {kInvalid, "reading the manifest", {Ok("<html>")}},
           {kInvalid, "values", {Ok(std::string(kMaxJsonValues + 1, ','))}},
           {kInvalid, "has no layer", {Ok("{}")}},
           {kInvalid, "schema 1", {Ok(R"({"schemaVersion": 1})")}},
           {kInvalid, "SHA-256", {Ok(R"({"layers": [{"digest": "../x", "size": 1}]})")}},
           {kInvalid, R"(media type "third")", {Ok(Manifest())}, {}, {"third"}},
           {kInvalid, "operation", {}, {}, {"", "move"}},
           {kInvalid, "linux/amd64", {Index("")}},
           {kInvalid, "which is missing", {Index(Listed("", "x")), Response{404}}},
       }) {
    Start(c.replies);
    const Result<Resolved> resolved = Resolve(c.ref, c.selector);
    ASSERT_TRUE(Fails(resolved, c.code, c.words)) << c.words;
    EXPECT_TRUE(resolved.error().message.contains("oci://registry.test/org/app"));
    EXPECT_FALSE(resolved.error().message.contains("hunter2")) << c.words;
    EXPECT_EQ(client->sent.size(), c.replies.size()) << c.words;
  }
}

TEST_F(RegistryTest, BasicChallengeIsAnsweredOnce) {
  Start({AskBasic()});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kUnauthenticated, "none was given"));
  LogIn();
  Start({AskBasic(), Ok(Manifest()), Ok(Manifest())});
  EXPECT_TRUE(Resolve() && Resolve());
  const std::string url = At("manifests/latest");
  EXPECT_EQ(client->sent, (Lines{url, url + " " + kBasic, url + " " + kBasic}));
}

TEST_F(RegistryTest, TokenIsKeptUntilItIsRefused) {
  LogIn();
  Start({AskBearer(), Token("a"), Ok(Manifest()), Ok(Manifest()), AskBearer(),
         Ok(R"({"access_token": "b"})"), Ok(Manifest())});
  EXPECT_TRUE(Resolve() && Resolve() && Resolve());
  const std::string url = At("manifests/latest");
  const std::string token =
      std::string("https://auth.test/token?scope=repository%3Aorg%2Fapp%3Apull&service=s ") +
      kBasic;
  EXPECT_EQ(client->sent, (Lines{url, token, url + " Bearer a", url + " Bearer a",
                                 url + " Bearer a", token, url + " Bearer b"}));
}

TEST_F(RegistryTest, IdentityTokenIsExchangedAndRegistryTokenIsNot) {
  access.credential = Credential{.identity_token = Secret("a&b")};
  Start({AskBearer(), Token("t"), Ok(Manifest())});
  EXPECT_TRUE(Resolve());
  EXPECT_TRUE(client->sent[1].contains("grant_type=refresh_token&refresh_token=a%26b&"));
  Start({AskBearer(), Response{404}, Token("t"), Ok(Manifest())});
  EXPECT_TRUE(Resolve());
  Start({AskBearer(), Moved("https://other.test/")});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kFailed, "HTTP 307"));
  Start({AskBearer(), Response{400, {}, R"({"error": "invalid_grant"})"}});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kUnauthenticated, "refused the login"));

  access.credential = Credential{.registry_token = Secret("r")};
  Start({AskBearer(), Ok(Manifest())});
  EXPECT_TRUE(Resolve());
  EXPECT_EQ(client->sent[1], At("manifests/latest Bearer r"));
}

TEST_F(RegistryTest, NoCredentialFollowsARedirectToAnotherHostOrPort) {
  LogIn();
  Start({AskBasic(), Moved("/here"), Moved("https://registry.test:8443/a"),
         Moved("https://cdn.test/b"), Ok(Layer())});
  EXPECT_TRUE(Pull());
  EXPECT_EQ(Lines(client->sent.begin() + 2, client->sent.end()),
            (Lines{std::string("https://registry.test/here ") + kBasic,
                   "https://registry.test:8443/a", "https://cdn.test/b"}));
}

TEST_F(RegistryTest, PlainHttpIsTriedOnlyWhereFluxTriesIt) {
  struct Case {
    const char* host;
    bool insecure;
    bool sends_login;
  };
  LogIn();
  for (const Case& c : {Case{"localhost:5000", false, true}, Case{"127.0.0.1", false, true},
                        Case{"registry.test", true, true}, Case{"10.0.0.1", true, true},
                        Case{"10.0.0.1", false, false}}) {
    access.address.host = c.host;
    access.insecure = c.insecure;
    Start({NoTls(), Ok(Manifest()), AskBasic(), Ok(Manifest())});
    EXPECT_TRUE(Resolve());
    const Result<Resolved> second = Resolve();
    EXPECT_TRUE(c.sends_login ? second.has_value()
                              : Fails(second, ErrorCode::kUnauthenticated, "insecure"));
    EXPECT_TRUE(client->sent.back().starts_with("http://"));
    EXPECT_EQ(client->sent.back().contains(kBasic), c.sends_login);
  }
}

TEST_F(RegistryTest, LoopbackRegistryCannotSendTheLoginElsewhereOverPlainHttp) {
  LogIn();
  access.address.host = "127.0.0.1:5000";
  Start({NoTls(), AskBearer("http://auth.test/")});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kUnauthenticated, "insecure"));
  Start({NoTls(), AskBearer("http://127.0.0.1:5001/")});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kFailed, "internal address"));
  Start({NoTls(), AskBearer("http://127.0.0.1:5000/token"), Token("t"), Ok(Manifest())});
  EXPECT_TRUE(Resolve());
}

TEST_F(RegistryTest, ServerThatSpeaksHttpsIsNotDowngraded) {
  access.address.host = "127.0.0.1:5000";
  Start({Fail(ErrorCode::kFailed, "its certificate is not trusted"), Response{400}});
  EXPECT_TRUE(Fails(Resolve(), ErrorCode::kFailed, "not trusted"));
  Start({Response{503}, Down(), Ok(Manifest())});
  EXPECT_TRUE(Resolve());
  for (const std::string& request : client->sent) EXPECT_TRUE(request.starts_with("https://"));
}

TEST_F(RegistryTest, RateLimitIsWaitedOut) {
  Start({Response{429, {{"Retry-After", "7"}}}, Ok(Manifest())});
  EXPECT_TRUE(Resolve());
  EXPECT_GE(clock.elapsed(), std::chrono::seconds(7));
}

TEST_F(RegistryTest, LayerIsFetchedOnceForAllThreadsAndLaterRuns) {
  Start({Down(), Ok(Layer())});
  EXPECT_TRUE(ParallelFor(4, 4, [&](size_t) -> Status {
    TRY(Pull());
    return {};
  }));
  EXPECT_EQ(Must(Pull()), Must(Pull()));
  Start({});
  EXPECT_EQ(Must(Pull())->Read("app.yaml"), "kind: Namespace");

  const std::string name = "oci/layer-" + DigestOf(Layer()).substr(7);
  namespace fs = std::filesystem;
  EXPECT_TRUE(os::IsWritableOnlyByUser(cache.path() + "/" + name));
  if (!test::kIsWindows) {  // which has access lists in place of modes
    EXPECT_EQ(fs::status(cache.path() + "/" + name).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
  }
  cache.Write(name, test::TarGz({{"app.yaml", "kind: Imposture"}}));
  Start({Ok(Layer())});
  EXPECT_EQ(Must(Pull())->Read("app.yaml"), "kind: Namespace");
}

TEST_F(RegistryTest, BadLayerIsRefusedAndNotCached) {
  Start({Ok(Layer() + "x"), Ok("x"), Ok(std::string(Layer().size(), 'x')), Response{404},
         Ok("text")});
  EXPECT_TRUE(Fails(Pull(), ErrorCode::kInvalid, "more than the"));
  EXPECT_TRUE(Fails(Pull(), ErrorCode::kInvalid, "it has 1 bytes"));
  EXPECT_TRUE(Fails(Pull(), ErrorCode::kInvalid, "corrupt"));
  EXPECT_TRUE(Fails(Pull(), ErrorCode::kInvalid, "does not have"));
  EXPECT_TRUE(Fails(Pull("text"), ErrorCode::kInvalid, "gzip"));
  EXPECT_TRUE(Fails(registry->Pull(Context(), {.layer = {"", DigestOf(""), kMaxLayerBytes + 1}}),
                    ErrorCode::kInvalid, "limit of 128 MiB"));
  EXPECT_TRUE(
      Fails(registry->Pull(Context(), {.layer = {"", "../x"}}), ErrorCode::kInvalid, "digest"));
  EXPECT_EQ(ListLocalDirectory(cache.path()), Lines());
}

TEST_F(RegistryTest, OnlyTheLayersUsedLastStayUnpacked) {
  Start({Ok(Layer())});
  const std::weak_ptr<const FileView> first = Must(Pull());
  for (size_t i = 0; i < kMaxUnpackedLayers; ++i) {
    EXPECT_FALSE(first.expired());
    const std::string layer = test::TarGz({{std::to_string(i)}});
    client->replies.emplace_back(Ok(layer));
    EXPECT_TRUE(Pull(layer));
  }
  EXPECT_TRUE(first.expired());
}

TEST_F(RegistryTest, PoolGivesOneRegistryForEachAccess) {
  Pool pool("");
  const std::shared_ptr<Registry> anonymous = Must(pool.Open(access));
  EXPECT_EQ(Must(pool.Open(access)), anonymous);
  LogIn();
  EXPECT_NE(Must(pool.Open(access)), anonymous);
  access.ca_pem = "not PEM";
  EXPECT_TRUE(Fails(pool.Open(access), ErrorCode::kInvalid, ""));
}

}  // namespace
}  // namespace flux::oci
