#include "internal/kube/absent_client.h"

namespace flux::kube {
namespace {

std::unexpected<Error> Gone() { return Fail(ErrorCode::kNotFound, "the cluster no longer exists"); }

class AbsentClient final : public Client {
 public:
  const std::string& address() const override { return address_; }

  Result<Node> Get(const Context&, const ObjectRef&, const GetOptions&) override { return Gone(); }
  Result<std::vector<Node>> List(const Context&, const ListQuery&) override { return Gone(); }
  Result<Node> Apply(const Context&, const Node&, const ApplyOptions&) override { return Gone(); }
  Result<Node> Patch(const Context&, const ObjectRef&, const Node&, const PatchOptions&) override {
    return Gone();
  }
  Result<Node> Create(const Context&, const Node&) override { return Gone(); }
  Status Delete(const Context&, const ObjectRef&) override { return Gone(); }
  Result<ServerVersion> Version(const Context&) override { return Gone(); }
  Result<Resource> Resolve(const Context&, std::string_view, std::string_view) override {
    return Gone();
  }
  Result<std::vector<Resource>> NamespacedKinds(const Context&) override { return Gone(); }
  void LearnKinds(std::span<const Node>) override {}

 private:
  std::string address_;
};

}  // namespace

std::shared_ptr<Client> NewAbsentClient() { return std::make_shared<AbsentClient>(); }

}  // namespace flux::kube
