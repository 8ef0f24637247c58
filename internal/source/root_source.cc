#include "internal/source/root_source.h"

#include <algorithm>
#include <array>

#include "internal/manifests/options.h"
#include "internal/source/git_source.h"
#include "internal/source/oci_source.h"
#include "internal/source/ref_choice.h"

namespace flux::source {
namespace {

using document::Node;

struct SourceKind {
  std::string_view name;
  decltype(&OpenRootSource) open;
  decltype(&ReadRevision) read;
  decltype(&ReadLiveRevision) read_live;
};

constexpr std::array kKinds{
    SourceKind{manifests::kGitRepository, OpenGitSource, ReadGitRevision, ReadLiveGitRevision},
    SourceKind{manifests::kOciRepository, OpenOciSource, ReadOciRevision, ReadLiveOciRevision}};

Result<const SourceKind*> KindOf(const Node& source) {
  const std::string& name = source["kind"].AsString();
  const auto* kind = std::ranges::find(kKinds, name, &SourceKind::name);
  if (kind != kKinds.end()) return kind;
  return Fail(ErrorCode::kUnavailable, "the provider cannot read a source of kind {}", name);
}

class UnreadableSource final : public RootSource {
 public:
  UnreadableSource(Followed followed, std::string accepted)
      : followed_(std::move(followed)), accepted_(std::move(accepted)) {}

  const Followed& followed() const override { return followed_; }
  bool is_reachable_from_here() const override { return false; }
  std::shared_ptr<const RootSource> AfterDelivery(const Revision& /*delivered*/) const override {
    return std::make_shared<UnreadableSource>(*this);
  }
  bool IsAt(std::string_view /*reported*/) const override { return false; }
  Result<bool> Accepts(const Context& /*context*/, std::string_view /*reported*/) const override {
    return true;
  }
  std::string DescribeAccepted() const override { return accepted_; }

 private:
  Followed followed_;
  std::string accepted_;
};

}  // namespace

Result<std::shared_ptr<const RootSource>> OpenRootSource(const Context& context,
                                                         const RootSourceRequest& request,
                                                         WarningLog& warnings) {
  const Result<const SourceKind*> kind = KindOf(request.object);
  Result<std::shared_ptr<const RootSource>> opened =
      kind ? (*kind)->open(context, request, warnings) : std::unexpected(kind.error());
  if (opened || request.reader.repository.is_configured()) return opened;
  TRY(context.Check());
  const std::string description = DescribeFollowed(request.object);
  return NewUnreadableSource({.description = description, .failure = opened.error()}, description);
}

std::shared_ptr<const RootSource> NewUnreadableSource(Followed followed, std::string accepted) {
  return std::make_shared<UnreadableSource>(std::move(followed), std::move(accepted));
}

bool IsReadableKind(const Node& source) { return KindOf(source).has_value(); }

Result<Revision> ReadRevision(const Context& context, const Reader& reader, const Node& source) {
  return TRY(KindOf(source))->read(context, reader, source);
}

Result<Revision> ReadLiveRevision(const Context& context, const Reader& reader,
                                  const Node& source) {
  return TRY(KindOf(source))->read_live(context, reader, source);
}

}  // namespace flux::source
