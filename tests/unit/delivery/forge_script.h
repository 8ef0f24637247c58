// A forge whose host gives scripted answers, on a fake clock.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "internal/delivery/forge/hosts.h"
#include "internal/document/json.h"
#include "internal/git/address.h"
#include "tests/support/fake_clock.h"
#include "tests/support/result_matchers.h"

namespace flux::delivery::forge {

inline source::GitSettings SettingsFor(std::string_view url, std::string host = "") {
  source::GitSettings settings;
  settings.push.url = test::Must(git::ParseAddress(url));
  settings.pull_request = {.host = std::move(host), .token = Secret("s3cret")};
  return settings;
}

// Gives its answers in order, and repeats the last. It opens no connection.
class ScriptedHost final : public http::Client {
 public:
  struct Call {
    std::string line;  // "METHOD URL"
    std::string authorization;
    Node body;
    Duration time;
  };

  Result<http::Response> Send(const Context& context, const http::Request& request) override {
    EXPECT_FALSE(request.follow_redirects);
    calls.push_back({request.method + " " + request.url,
                     std::string(request.authorization.Reveal()),
                     document::ParseJson(request.body).value_or(Node()),
                     context.clock().Now().time_since_epoch()});
    http::Response answer = answers.at(0);
    if (answers.size() > 1) answers.pop_front();
    return answer;
  }

  std::deque<http::Response> answers;
  std::vector<Call> calls;
};

inline http::Response Answer(int status, std::string body, std::vector<http::Header> headers = {}) {
  return {.status = status, .headers = std::move(headers), .body = std::move(body)};
}

struct Script {
  Script(const source::GitSettings& settings, std::deque<http::Response> answers)
      : forge(test::Must(OpenForge(settings, host))) {
    host->answers = std::move(answers);
  }

  const std::vector<ScriptedHost::Call>& calls() const { return host->calls; }

  test::FakeClock clock;
  Context context = Context({}, clock).WithTimeout(std::chrono::minutes(10));
  std::shared_ptr<ScriptedHost> host = std::make_shared<ScriptedHost>();
  std::unique_ptr<Forge> forge;
};

}  // namespace flux::delivery::forge
