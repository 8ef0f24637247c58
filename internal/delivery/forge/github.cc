// GitHub, and GitHub Enterprise.
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/delivery/forge/pulls_api.h"

namespace flux::delivery::forge {
namespace {

// Only the GraphQL API can turn auto-merge on.
constexpr const char* kEnableAutoMerge =
    "mutation($input: EnablePullRequestAutoMergeInput!) {"
    " enablePullRequestAutoMerge(input: $input) { clientMutationId } }";

struct MergeMethod {
  const char* rest;
  const char* graphql;
};

// A merge commit comes first, because it keeps the provider's commit and its signature.
MergeMethod AllowedMethod(const Node& repository) {
  if (!repository["allow_merge_commit"].AsBool()) {
    if (repository["allow_squash_merge"].AsBool()) return {"squash", "SQUASH"};
    if (repository["allow_rebase_merge"].AsBool()) return {"rebase", "REBASE"};
  }
  return {"merge", "MERGE"};
}

std::string GraphqlUrl(std::string_view api_url) {
  ConsumeSuffix(api_url, "/v3");
  return std::string(api_url) + "/graphql";
}

class GitHub final : public PullsApi {
 public:
  GitHub(Api api, const Location& location)
      : PullsApi(std::move(api), location),
        owner_(Split(location.project, '/').front()),
        graphql_url_(GraphqlUrl(location.api_url)) {}

  Result<std::optional<PullRequest>> FindOpen(const Context& context,
                                              const std::string& head) override {
    return FindNewest(context, Query("open", head), head);
  }

  Result<std::optional<PullRequest>> FindLastClosed(const Context& context,
                                                    const std::string& head) override {
    return FindNewest(context, Query("closed", head), head, /*max_pages=*/1);  // newest first
  }

  Status AddLabels(const Context& context, int64_t number,
                   const std::set<std::string>& labels) override {
    const Node fields = Node::Map({{"labels", Node::List({labels.begin(), labels.end()})}});
    TRY(api().Call(context, "POST", fmt::format("{}/issues/{}/labels", repository_url(), number),
                   fields));
    return {};
  }

  Result<std::string> TryAutoMerge(const Context& context, int64_t number,
                                   const std::string& commit) override {
    const Node pull = TRY(api().Call(context, "GET", UrlOf(number)));
    if (!pull["auto_merge"].is_null()) return "";
    const MergeMethod method = AllowedMethod(TRY(api().Call(context, "GET", repository_url())));
    const Node input = Node::Map({{"pullRequestId", pull["node_id"]},
                                  {"expectedHeadOid", commit},
                                  {"mergeMethod", method.graphql}});
    const Node mutation =
        Node::Map({{"query", kEnableAutoMerge}, {"variables", Node::Map({{"input", input}})}});
    const Reply enabled = TRY(api().Send(context, "POST", graphql_url_, mutation));
    if (enabled.succeeded() && enabled.body["errors"].items().empty()) return "";

    // GitHub refuses auto-merge for a request that has nothing left to wait for.
    const std::string& state = pull["mergeable_state"].AsString();
    if (state != "clean" && state != "has_hooks")
      return fmt::format("the request is {} ({})", state, enabled.message);
    const Node merge = Node::Map({{"sha", commit}, {"merge_method", method.rest}});
    const Reply merged = TRY(api().Send(context, "PUT", UrlOf(number) + "/merge", merge));
    return merged.succeeded() ? "" : fmt::format("HTTP {} {}", merged.status, merged.message);
  }

  Result<std::vector<std::string>> ListFailedChecks(const Context& context,
                                                    const std::string& commit) override {
    const auto url_of = [&](const char* list) {
      return fmt::format("{}/commits/{}/{}?per_page={}", repository_url(), commit, list,
                         Api::kPageSize);
    };
    const auto has_failed = [](const Node& check) {
      const std::string& result = check[check.Find("state") ? "state" : "conclusion"].AsString();
      return result == "failure" || result == "error" || result == "timed_out" ||
             result == "cancelled" || result == "action_required";
    };
    std::vector<std::string> names;
    for (const Node& run : TRY(api().List(context, url_of("check-runs"), has_failed, "check_runs")))
      names.push_back(run["name"].AsString());
    for (const Node& status : TRY(api().List(context, url_of("status"), has_failed, "statuses")))
      names.push_back(status["context"].AsString());
    return names;
  }

 private:
  bool HasConflict(const Node& pull) const override {
    return pull["mergeable_state"].AsString() == "dirty";
  }

  std::string Query(std::string_view state, const std::string& head) const {
    return fmt::format("state={}&head={}&per_page={}", state, PercentEncode(owner_ + ":" + head),
                       Api::kPageSize);
  }

  const std::string owner_;
  const std::string graphql_url_;
};

}  // namespace

std::unique_ptr<Forge> NewGitHub(Api api, const Location& location) {
  return std::make_unique<GitHub>(std::move(api), location);
}

}  // namespace flux::delivery::forge
