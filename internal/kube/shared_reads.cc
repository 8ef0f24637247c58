#include "internal/kube/shared_reads.h"

#include <any>
#include <bit>
#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "internal/document/json.h"

namespace flux::kube {
namespace {

// A check that had to wait for something else, such as a large fetch, must see the cluster anew.
constexpr Duration kLongestUse = std::chrono::seconds(5);
constexpr Duration kTimeToLearnCause = std::chrono::milliseconds(400);

class SharingClient final : public Client {
 public:
  explicit SharingClient(std::shared_ptr<Client> client) : client_(std::move(client)) {}

  const std::string& address() const override { return client_->address(); }

  Result<Node> Get(const Context& context, const ObjectRef& ref,
                   const GetOptions& options) override {
    return Share(context,
                 fmt::format("get {}\n{}\n{}\n{}\n{}", ref.api_version, ref.kind, ref.ns, ref.name,
                             options.metadata_only),
                 [&] { return client_->Get(context, ref, options); });
  }

  Result<std::vector<Node>> List(const Context& context, const ListQuery& query) override {
    const auto list = [&] { return client_->List(context, query); };
    if (query.keep) return list();
    return Share(
        context,
        fmt::format("list {}\n{}\n{}\n{}\n{}\n{} {} {}", query.api_version, query.kind, query.ns,
                    query.label_selector, query.field_selector, query.metadata_only,
                    query.max_items, std::bit_cast<uintptr_t>(query.trim)),
        list);
  }

  Result<Node> Apply(const Context& context, const Node& object,
                     const ApplyOptions& options) override {
    if (!options.dry_run) StopSharingReads();
    return client_->Apply(context, object, options);
  }

  Result<Node> Patch(const Context& context, const ObjectRef& ref, const Node& patch,
                     const PatchOptions& options) override {
    StopSharingReads();
    return client_->Patch(context, ref, patch, options);
  }

  Result<Node> Create(const Context& context, const Node& object) override {
    const auto create = [&] { return client_->Create(context, object); };
    if (IsKind(object, "authorization.k8s.io", "SelfSubjectAccessReview"))
      return Share(context, document::ToJson(object), create);
    StopSharingReads();
    return create();
  }

  Status Delete(const Context& context, const ObjectRef& ref) override {
    StopSharingReads();
    return client_->Delete(context, ref);
  }

  Result<ServerVersion> Version(const Context& context) override {
    return Share(context, "version", [&] { return client_->Version(context); });
  }

  Result<Resource> Resolve(const Context& context, std::string_view api_version,
                           std::string_view kind) override {
    return client_->Resolve(context, api_version, kind);
  }

  Result<std::vector<Resource>> NamespacedKinds(const Context& context) override {
    return Share(context, "kinds", [&] { return client_->NamespacedKinds(context); });
  }

  void LearnKinds(std::span<const Node> objects) override { client_->LearnKinds(objects); }

  void StopSharingReads() override {
    const std::scoped_lock lock(mutex_);
    is_sharing_ = false;
    answers_.clear();
  }

 private:
  struct Answer {
    std::shared_future<std::any> result;
    TimePoint arrived = TimePoint::max();
  };

  template <typename Read>
  auto Share(const Context& context, const std::string& request, const Read& read)
      -> decltype(read()) {
    using Reply = decltype(read());
    std::unique_lock lock(mutex_);
    if (!is_sharing_) {
      lock.unlock();
      return read();
    }
    std::shared_ptr<Answer>& known = answers_[request];
    if (known && known->arrived >= context.clock().Now() - kLongestUse) {
      const std::shared_future<std::any> result = known->result;
      lock.unlock();
      while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        // The thread that asked usually has the same deadline, and its error knows the cause.
        if (!context.Check() && result.wait_for(kTimeToLearnCause) != std::future_status::ready)
          return read();
      }
      Reply reply = std::any_cast<Reply>(result.get());
      // The context of the thread that asked may have ended before this one.
      if (!reply && IsContextEnd(reply.error()) && context.Check()) return read();
      return reply;
    }
    std::promise<std::any> promise;
    const std::shared_ptr<Answer> answer = known = std::make_shared<Answer>(promise.get_future());
    lock.unlock();
    Reply reply = read();
    promise.set_value(reply);
    lock.lock();
    answer->arrived = context.clock().Now();
    return reply;
  }

  const std::shared_ptr<Client> client_;
  std::mutex mutex_;
  bool is_sharing_ = true;
  std::map<std::string, std::shared_ptr<Answer>> answers_;
};

}  // namespace

std::shared_ptr<Client> ShareReads(std::shared_ptr<Client> client) {
  return std::make_shared<SharingClient>(std::move(client));
}

}  // namespace flux::kube
