#include "internal/delivery/forge/pulls_api.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/url.h"

namespace flux::delivery::forge {

PullsApi::PullsApi(Api api, const Location& location)
    : api_(std::move(api)),
      repository_url_(location.api_url + "/repos/" + PercentEncode(location.project, "/")) {}

std::string PullsApi::UrlOf(int64_t number) const {
  return fmt::format("{}/pulls/{}", repository_url_, number);
}

Status PullsApi::CheckAccess(const Context& context) {
  TRY(api_.Call(context, "GET", repository_url_ + "/pulls?state=open"));
  return {};
}

Result<PullRequest> PullsApi::Get(const Context& context, int64_t number) {
  return ToPullRequest(TRY(api_.Call(context, "GET", UrlOf(number))));
}

Result<PullRequest> PullsApi::Open(const Context& context, const Draft& draft) {
  const Node fields = Node::Map(
      {{"head", draft.head}, {"base", draft.base}, {"title", draft.title}, {"body", draft.body}});
  return ToPullRequest(TRY(api_.Call(context, "POST", repository_url_ + "/pulls", fields)));
}

Status PullsApi::Update(const Context& context, int64_t number, const Draft& draft) {
  const Node fields =
      Node::Map({{"base", draft.base}, {"title", draft.title}, {"body", draft.body}});
  TRY(api_.Call(context, "PATCH", UrlOf(number), fields));
  return {};
}

Status PullsApi::Close(const Context& context, int64_t number, const std::string& body) {
  const Node fields = Node::Map({{"state", "closed"}, {"body", body}});
  TRY(api_.Call(context, "PATCH", UrlOf(number), fields));
  return {};
}

Result<std::optional<PullRequest>> PullsApi::FindNewest(const Context& context,
                                                        const std::string& query,
                                                        const std::string& head, int max_pages) {
  const auto is_ours = [&](const Node& pull) {
    return pull["head"]["ref"].AsString() == head &&
           pull["head"]["repo"]["id"] == pull["base"]["repo"]["id"];
  };
  const std::vector<Node> pulls =
      TRY(api_.List(context, repository_url_ + "/pulls?" + query, is_ours, "", max_pages));
  if (pulls.empty()) return std::nullopt;
  return ToPullRequest(*std::ranges::max_element(
      pulls, {}, [](const Node& pull) { return pull["number"].AsInt(); }));
}

PullRequest PullsApi::ToPullRequest(const Node& pull) const {
  PullRequest request{.number = pull["number"].AsInt(),
                      .url = pull["html_url"].AsString(),
                      .base = pull["base"]["ref"].AsString(),
                      .body = pull["body"].AsString(),
                      .has_conflict = HasConflict(pull)};
  if (pull["state"].AsString() != "open") {
    request.state =
        pull["merged_at"].is_null() ? PullRequest::State::kClosed : PullRequest::State::kMerged;
  }
  for (const Node& label : pull["labels"].items()) request.labels.insert(label["name"].AsString());
  return request;
}

}  // namespace flux::delivery::forge
