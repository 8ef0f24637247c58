#include "internal/oci/credentials.h"

#include <filesystem>

#include "internal/base/environment.h"
#include "tests/support/scratch.h"

namespace flux::oci {
namespace {

using test::Fails;
using test::Must;

Address App() { return {"eu.registry.test", "org/app"}; }
Credential Login() { return {"me", Secret("p:w")}; }

std::string UserFor(const std::vector<std::string>& keys, const Address& address) {
  std::string entries;
  for (const std::string& key : keys) {
    entries += fmt::format(R"({0}"{1}": {{"username": "{1}"}})", entries.empty() ? "" : ",", key);
  }
  const auto found = Must(FindInDockerConfig(R"({"auths": {)" + entries + "}}", address));
  return found ? found->username : "nobody";
}

TEST(PullSecret, KeysMatchAsInFlux) {
  for (const char* key :
       {"eu.registry.test", "https://eu.registry.test/", "http://eu.registry.test/v2/",
        "*.registry.test", "e*.*.test/org", "eu.registry.test/v1/org/app", "eu.registry.test/or"}) {
    EXPECT_EQ(UserFor({key}, App()), key);
  }
  for (const char* key :
       {"registry.test", "*.test", "*", "", "eu.registry.test:443", "eu.registry.test/other",
        "eu.registry.test/v2", "eu.registry.test.evil.test"}) {
    EXPECT_EQ(UserFor({key}, App()), "nobody") << key;
  }
  EXPECT_EQ(UserFor({"eu.registry.test", "eu.registry.test/org", "*.registry.test/org/app"}, App()),
            "eu.registry.test/org");
  EXPECT_EQ(UserFor({"[::1]:5000"}, {"[::1]:5000", "app"}), "[::1]:5000");
  const Address hub = Must(ParseAddress("oci://docker.io/org/app"));
  EXPECT_EQ(UserFor({"https://index.docker.io/v1/"}, hub), "https://index.docker.io/v1/");
  EXPECT_EQ(UserFor({"docker.io"}, hub), "nobody");
}

TEST(PullSecret, EverySpellingGivesTheSameLogin) {
  for (
      const char* json : {
          R"({"auths": {"eu.registry.test": {"auth": "bWU6cDp3", "username": "ignored"}}})",
          R"({"auths": {"eu.registry.test": {"Username": "me", "password": "p:w"}}, "credsStore": "x"})",
          R"({"eu.registry.test": {"auth": "bWU6cDp3"}})",
          "\xEF\xBB\xBF{\r\n\"auths\": {\"eu.registry.test\": {\"auth\": \"bWU6cDp3\"}}\r\n}\r\n",
      }) {
    EXPECT_EQ(Must(FindInDockerConfig(json, App())), Login()) << json;
  }
  EXPECT_EQ(Must(FindInDockerConfig(
                R"({"eu.registry.test": {"identitytoken": "i", "registrytoken": "r"}})", App())),
            (Credential{.identity_token = Secret("i"), .registry_token = Secret("r")}));
  EXPECT_EQ(Must(FindInDockerConfig(R"({"credsStore": "x"})", App())), std::nullopt);
}

TEST(PullSecret, MalformedContentIsNotQuoted) {
  for (const char* json :
       {"hunter2", R"(["hunter2"])", R"({"auths": "hunter2"})", R"({"auths": {"a": "hunter2"}})",
        R"({"auths": {"a": {"auth": "hunter2"}}})",
        R"({"auths": {"a": {"password": ["hunter2"]}}})"}) {
    const auto found = FindInDockerConfig(json, App());
    ASSERT_TRUE(Fails(found, ErrorCode::kInvalid, "Docker configuration")) << json;
    EXPECT_FALSE(found.error().message.contains("hunter2"));
  }
}

class LocalCredential : public ::testing::Test {
 protected:
  void Configure(std::string_view json) { home_.Write(".docker/config.json", json); }
  void InstallHelper(const std::string& name, const std::string& script) {
    std::filesystem::permissions(home_.Write("docker-credential-" + name, "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }
  static Result<std::optional<Credential>> Find(const Address& address = App()) {
    return FindLocalCredential(Context(), address);
  }
  const test::ScratchDirectory& home() const { return home_; }

 private:
  test::ScratchDirectory home_;
  test::ScopedVariable home_variable_{"HOME", home_.path()};
  test::ScopedVariable path_{"PATH", home_.path() + ":" + GetEnv("PATH")};
  test::ScopedVariable docker_config_{"DOCKER_CONFIG", ""};
  test::ScopedVariable auth_file_{"REGISTRY_AUTH_FILE", home_.path() + "/auth.json"};
  test::ScopedVariable runtime_{"XDG_RUNTIME_DIR", home_.path()};
};

TEST_F(LocalCredential, ComesFromTheFirstFileThatExists) {
  EXPECT_EQ(Must(Find()), std::nullopt);
  for (const char* file : {"containers/auth.json", "auth.json", ".docker/config.json"}) {
    home().Write(
        file,
        fmt::format(R"({{"auths": {{"https://eu.registry.test": {{"username": "{}"}}}}}})", file));
    EXPECT_EQ(Must(Find()).value().username, file);
  }
  const test::ScopedVariable chosen("DOCKER_CONFIG", home().path() + "/chosen");
  home().Write("chosen/config.json",
               R"({"auths": {"eu.registry.test/org/app": {"auth": "bWU6cDp3"}}})");
  EXPECT_EQ(Must(Find()), Login());
  EXPECT_EQ(Must(Find({"other.test", "app"})), std::nullopt);
  home().Write("chosen/config.json", "{");
  EXPECT_TRUE(Fails(Find(), ErrorCode::kInvalid, "chosen/config.json"));
}

TEST_F(LocalCredential, TheHostsOwnHelperComesBeforeTheStore) {
  if (test::kIsWindows) GTEST_SKIP();
  InstallHelper("own", R"sh(printf '{"Username": "%s %s", "Secret": "s"}' "$1" "$(cat)")sh");
  InstallHelper("store", R"sh(printf '{"Username": "<token>", "Secret": "%s"}' "$(cat)")sh");
  Configure(R"({"credsStore": "store", "credHelpers": {"eu.registry.test": "own"}})");
  EXPECT_EQ(Must(Find()), (Credential{"get eu.registry.test", Secret("s")}));
  EXPECT_EQ(Must(Find(Must(ParseAddress("oci://docker.io/org/app")))),
            Credential{.identity_token = Secret("https://index.docker.io/v1/")});
}

TEST_F(LocalCredential, FailingHelperIsNamedAndNotQuoted) {
  if (test::kIsWindows) GTEST_SKIP();
  Configure(R"({"credsStore": "for-test"})");
  EXPECT_TRUE(Fails(Find(), ErrorCode::kFailed, "cannot run docker-credential-for-test"));
  InstallHelper("for-test", "echo credentials not found in native keychain; exit 1");
  EXPECT_EQ(Must(Find()), std::nullopt);
  for (const char* script : {"echo hunter2; echo hunter2 >&2; exit 1", "echo hunter2"}) {
    InstallHelper("for-test", script);
    const auto found = Find();
    ASSERT_TRUE(Fails(found, ErrorCode::kFailed, "docker-credential-for-test"));
    EXPECT_FALSE(found.error().message.contains("hunter2"));
  }
  Configure(R"({"credsStore": "../x"})");
  EXPECT_TRUE(Fails(Find(), ErrorCode::kInvalid, "not the name"));
}

}  // namespace
}  // namespace flux::oci
