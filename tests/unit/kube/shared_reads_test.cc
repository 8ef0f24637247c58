#include "internal/kube/shared_reads.h"

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>
#include <vector>

#include "internal/base/parallel.h"
#include "internal/kube/permissions.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/result_matchers.h"

namespace flux::kube {
namespace {

using test::Fails;
using test::Must;

class SharedReadsTest : public testing::Test {
 protected:
  SharedReadsTest() { server->Put(object); }

  size_t Requests() const { return server->requests().size(); }

  const Node object = Node::Map(
      {{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", Node::Map({{"name", "a"}})}});
  const ObjectRef ref = ObjectRef::Of(object);
  test::FakeClock clock;
  Context context{{}, clock};
  std::shared_ptr<test::FakeKubeClient> server = std::make_shared<test::FakeKubeClient>();
  std::shared_ptr<Client> client = ShareReads(server);
};

TEST_F(SharedReadsTest, IdenticalReadsShareOneRequestAndOthersDoNot) {
  Must(ParallelFor(20, 20, [&](size_t) -> Status {
    EXPECT_EQ(Must(client->Get(context, ref)), object);
    EXPECT_EQ(Must(client->List(context, {"v1", "Namespace"})).size(), 1);
    return CheckPermissions(context, *client, {});
  }));
  EXPECT_EQ(Requests(), 3);

  Must(client->Get(context, ref, {.metadata_only = true}));
  EXPECT_TRUE(Must(client->List(context, {"v1", "Namespace", "", "no=such"})).empty());
  const auto none = [](const Node&) { return false; };
  EXPECT_TRUE(Must(client->List(context, {.api_version = "v1", .kind = "Namespace", .keep = none}))
                  .empty());
  EXPECT_EQ(Requests(), 6);
}

TEST_F(SharedReadsTest, AnAnswerIsNotUsedAfterAWriteOrOnceItIsOld) {
  const std::vector<std::function<void()>> events{
      [&] { clock.Advance(std::chrono::seconds(6)); },
      [&] { client->StopSharingReads(); },
      [&] { Must(client->Apply(context, object, {.manager = "test"})); },
      [&] { Must(client->Patch(context, ref, Node::Map())); },
      [&] { Must(client->Delete(context, ref)); },
      [&] { EXPECT_FALSE(client->Create(context, object)); }};
  for (const auto& event : events) {
    client = ShareReads(server);
    server->Put(object);
    Must(client->Get(context, ref));
    event();
    server->Remove(ref);
    EXPECT_TRUE(Fails(client->Get(context, ref), ErrorCode::kNotFound, "not found"));
  }
}

TEST_F(SharedReadsTest, TheEndOfOneContextAffectsOnlyItsOwnCaller) {
  std::stop_source stop;
  stop.request_stop();
  const Context cancelled = context.WithStop(stop.get_token());
  EXPECT_TRUE(Fails(client->Get(cancelled, ref), ErrorCode::kCancelled, "interrupted"));
  Must(client->Get(context, ref));

  client = ShareReads(server);
  std::promise<void> asked;
  std::promise<void> answer;
  server->before_request = [&](std::string_view, const ObjectRef&) {
    asked.set_value();
    answer.get_future().wait();
    return Status();
  };
  auto slow = std::async(std::launch::async, [&] { return client->Get(context, ref); });
  asked.get_future().wait();
  EXPECT_TRUE(Fails(client->Get(cancelled, ref), ErrorCode::kCancelled, "interrupted"));
  answer.set_value();
  Must(slow.get());
}

}  // namespace
}  // namespace flux::kube
