// A connection to a cluster in memory, whose waits take no real time and end after five minutes.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "internal/cluster/access.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"

namespace flux::test {

struct FakeCluster {
  explicit FakeCluster(const std::vector<document::Node>& objects = {}) {
    for (const document::Node& object : objects) {
      if (!object.is_null()) client.Put(object);
    }
  }

  bool Has(const kube::ObjectRef& ref) const { return !client.Peek(ref).is_null(); }

  // Makes every request with this verb fail.
  void FailEvery(const std::string& failing, ErrorCode code) {
    client.before_request = [failing, code](std::string_view verb, const kube::ObjectRef&) {
      return verb == failing ? Fail(code, "{} failed", verb) : Status();
    };
  }

  FakeClock clock;
  FakeKubeClient client;
  WarningLog warnings;
  cluster::Connection connection{
      Context({}, clock).WithTimeout(std::chrono::minutes(5)), client, {}, warnings};
};

}  // namespace flux::test
