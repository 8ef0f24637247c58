// GitLab, hosted or self-managed.
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/delivery/forge/gitlab_text.h"
#include "internal/delivery/forge/hosts.h"

namespace flux::delivery::forge {
namespace {

PullRequest ToPullRequest(const Node& merge_request) {
  PullRequest request{.number = merge_request["iid"].AsInt(),
                      .url = merge_request["web_url"].AsString(),
                      .base = merge_request["target_branch"].AsString(),
                      .body = merge_request["description"].AsString(),
                      .has_conflict = merge_request["has_conflicts"].AsBool()};
  // A request is "locked" while it is being merged, which counts as open.
  const std::string& state = merge_request["state"].AsString();
  if (state == "merged") request.state = PullRequest::State::kMerged;
  if (state == "closed") request.state = PullRequest::State::kClosed;
  for (const Node& label : merge_request["labels"].items()) request.labels.insert(label.AsString());
  return request;
}

class GitLab final : public Forge {
 public:
  GitLab(Api api, const Location& location)
      : api_(std::move(api)),
        project_url_(location.api_url + "/projects/" + PercentEncode(location.project)) {}

  Status CheckAccess(const Context& context) override {
    TRY(api_.Call(context, "GET", project_url_ + "/merge_requests?state=opened&per_page=1"));
    return {};
  }

  Result<std::optional<PullRequest>> FindOpen(const Context& context,
                                              const std::string& head) override {
    std::optional<PullRequest> opened = TRY(FindNewest(context, head, "opened"));
    if (opened) return opened;
    return FindNewest(context, head, "locked");
  }

  Result<std::optional<PullRequest>> FindLastClosed(const Context& context,
                                                    const std::string& head) override {
    return FindNewest(context, head, "all");
  }

  Result<PullRequest> Get(const Context& context, int64_t number) override {
    return ToPullRequest(TRY(Read(context, number)));
  }

  Result<PullRequest> Open(const Context& context, const Draft& draft) override {
    const Node fields = Node::Map({{"source_branch", draft.head},
                                   {"target_branch", draft.base},
                                   {"title", draft.title},
                                   {"description", DisarmForGitLab(draft.body)}});
    return ToPullRequest(TRY(api_.Call(context, "POST", project_url_ + "/merge_requests", fields)));
  }

  Status Update(const Context& context, int64_t number, const Draft& draft) override {
    return Edit(context, number,
                Node::Map({{"target_branch", draft.base},
                           {"title", draft.title},
                           {"description", DisarmForGitLab(draft.body)}}));
  }

  Status Close(const Context& context, int64_t number, const std::string& body) override {
    // A request that is being merged cannot be closed, but it would still take the new text.
    if (TRY(Read(context, number))["state"].AsString() != "opened") return {};
    return Edit(context, number, Node::Map({{"state_event", "close"}, {"description", body}}));
  }

  Status AddLabels(const Context& context, int64_t number,
                   const std::set<std::string>& labels) override {
    return Edit(context, number,
                Node::Map({{"add_labels", Node::List({labels.begin(), labels.end()})}}));
  }

  Result<std::string> TryAutoMerge(const Context& context, int64_t number,
                                   const std::string& commit) override {
    const Node request = TRY(Read(context, number));
    // GitLab cancels an earlier auto-merge when it gets round to a push.
    if (request["sha"].AsString() != commit) return "GitLab has not seen the last push yet";
    if (request["merge_when_pipeline_succeeds"].AsBool()) return "";
    // Until GitLab has prepared the request, it has no pipeline to wait for and would merge at
    // once.
    const std::string& status = request["detailed_merge_status"].AsString();
    if (status == "preparing" || status == "unchecked" || status == "checking" ||
        status == "approvals_syncing")
      return "GitLab is still preparing the request";
    // Before version 17.11, GitLab has only the second name for auto-merge.
    const Node merge =
        Node::Map({{"sha", commit}, {"auto_merge", true}, {"merge_when_pipeline_succeeds", true}});
    const std::string url = UrlOf(number) + "/merge";
    Reply reply = TRY(api_.Send(context, "PUT", url, merge));
    // Some versions refuse auto-merge for good if there is nothing to wait for. One refusal does
    // not show that, because a new request gets the same answer before its pipeline exists.
    if (reply.status == 405 && status == "mergeable" && request["head_pipeline"].is_null() &&
        std::exchange(refused_without_pipeline_, commit) == commit)
      reply = TRY(api_.Send(context, "PUT", url, Node::Map({{"sha", commit}})));
    if (reply.succeeded()) return "";
    // The token has just read the request, so it is valid.
    if (reply.status == 401) return "the token's role may not merge into the target branch";
    return fmt::format("HTTP {} {}, with the merge status {}", reply.status, reply.message, status);
  }

  Result<std::vector<std::string>> ListFailedChecks(const Context& context,
                                                    const std::string& commit) override {
    const auto tested = tested_commits_.find(commit);
    const std::string url = fmt::format(
        "{}/repository/commits/{}/statuses?per_page={}", project_url_,
        tested == tested_commits_.end() ? commit : PercentEncode(tested->second), Api::kPageSize);
    const auto has_failed = [](const Node& check) {
      const std::string& status = check["status"].AsString();
      return (status == "failed" || status == "canceled") && !check["allow_failure"].AsBool();
    };
    std::vector<std::string> names;
    for (const Node& check : TRY(api_.List(context, url, has_failed)))
      names.push_back(check["name"].AsString());
    return names;
  }

 private:
  std::string UrlOf(int64_t number) const {
    return fmt::format("{}/merge_requests/{}", project_url_, number);
  }

  Result<Node> Read(const Context& context, int64_t number) {
    Node request = TRY(api_.Call(context, "GET", UrlOf(number)));
    const Node& pipeline = request["head_pipeline"];
    if (pipeline["ref"].AsString().starts_with("refs/merge-requests/"))
      tested_commits_[request["sha"].AsString()] = pipeline["sha"].AsString();
    return request;
  }

  Status Edit(const Context& context, int64_t number, const Node& fields) {
    TRY(api_.Call(context, "PUT", UrlOf(number), fields));
    return {};
  }

  // GitLab lists the newest request first. The state "all" finds one that is no longer open.
  Result<std::optional<PullRequest>> FindNewest(const Context& context, const std::string& head,
                                                std::string_view state) {
    const bool is_open = state != "all";
    const std::string url = fmt::format("{}/merge_requests?state={}&source_branch={}&per_page={}",
                                        project_url_, state, PercentEncode(head), Api::kPageSize);
    const auto is_ours = [&](const Node& request) {
      return request["source_branch"].AsString() == head &&
             request["source_project_id"] == request["target_project_id"] &&
             (ToPullRequest(request).state == PullRequest::State::kOpen) == is_open;
    };
    const std::vector<Node> found =
        TRY(api_.List(context, url, is_ours, "", is_open ? Api::kMaxPages : 1));
    if (found.empty()) return std::nullopt;
    return ToPullRequest(found.front());
  }

  Api api_;
  const std::string project_url_;
  // By a request's own commit. A pipeline for merged results runs on a trial merge of it.
  std::map<std::string, std::string> tested_commits_;
  std::string refused_without_pipeline_;  // a commit
};

}  // namespace

std::unique_ptr<Forge> NewGitLab(Api api, const Location& location) {
  return std::make_unique<GitLab>(std::move(api), location);
}

}  // namespace flux::delivery::forge
