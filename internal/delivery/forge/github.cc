// GitHub, and GitHub Enterprise.
#include <array>
#include <string>
#include <vector>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/delivery/forge/pulls_api.h"

namespace flux::delivery::forge {
namespace {

// Only the GraphQL API knows of merge queues, and only it can turn auto-merge on.
constexpr const char* kReadMergeState =
    "query($owner: String!, $name: String!, $number: Int!) {"
    " repository(owner: $owner, name: $name) {"
    " autoMergeAllowed mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed"
    " pullRequest(number: $number) {"
    " id headRefOid mergeStateStatus isMergeQueueEnabled isInMergeQueue"
    " autoMergeRequest { mergeMethod } } } }";
constexpr const char* kEnableAutoMerge =
    "mutation($input: EnablePullRequestAutoMergeInput!) {"
    " enablePullRequestAutoMerge(input: $input) { clientMutationId } }";
constexpr const char* kEnqueue =
    "mutation($input: EnqueuePullRequestInput!) {"
    " enqueuePullRequest(input: $input) { clientMutationId } }";

struct MergeMethod {
  const char* setting;  // of the repository, which allows the method
  const char* name;
};

// A merge commit comes first, because it keeps the provider's commit and its signature.
constexpr std::array kMergeMethods{MergeMethod{"mergeCommitAllowed", "MERGE"},
                                   MergeMethod{"squashMergeAllowed", "SQUASH"},
                                   MergeMethod{"rebaseMergeAllowed", "REBASE"}};

// A branch's rules may forbid a method that the repository allows.
bool IsRefusalOfMethod(std::string_view refusal) {
  const std::string words = ToLower(refusal);
  return words.contains("not allowed") || words.contains("merge commits") ||
         words.contains("linear history");
}

// Returns "" for a success. GraphQL reports its failures with the status 200.
std::string RefusalIn(const Reply& reply) {
  if (!reply.succeeded()) return fmt::format("HTTP {} {}", reply.status, reply.message);
  if (reply.body.is_map() && reply.body["errors"].items().empty()) return "";
  return reply.message.empty() ? "the reply is not the API's JSON" : reply.message;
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
        name_(Split(location.project, '/').back()),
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
    const Reply read =
        TRY(SendGraphql(context, kReadMergeState,
                        Node::Map({{"owner", owner_}, {"name", name_}, {"number", number}})));
    if (std::string refusal = RefusalIn(read); !refusal.empty()) return refusal;
    const Node& repository = read.body["data"]["repository"];
    const Node& pull = repository["pullRequest"];
    // For a moment after a push, the rest of the answer is about the commit before.
    if (pull["headRefOid"].AsString() != commit) return "GitHub has not seen the last push yet";
    if (pull["isInMergeQueue"].AsBool() || !pull["autoMergeRequest"].is_null()) return "";

    // GitHub refuses auto-merge for a request that no rule holds back. Such a request is UNSTABLE
    // while a check that is not required is running or has failed.
    const std::string& state = pull["mergeStateStatus"].AsString();
    if (state == "UNKNOWN") return "GitHub is still testing the merge";
    if (state == "UNSTABLE") return "a check that is not required has not passed";
    const bool is_ready = state == "CLEAN" || state == "HAS_HOOKS";
    if (!is_ready && !repository["autoMergeAllowed"].AsBool()) {
      return fmt::format("the request is {}, and the repository's settings do not allow auto-merge",
                         ToLower(state));
    }

    Node input = Node::Map({{"pullRequestId", pull["id"]}, {"expectedHeadOid", commit}});
    // A queue chooses the method. A direct merge would pass it by, if the token is allowed to.
    if (pull["isMergeQueueEnabled"].AsBool())
      return Mutate(context, is_ready ? kEnqueue : kEnableAutoMerge, input);
    std::string refusal = "the repository allows no method of merging";
    for (const MergeMethod& method : kMergeMethods) {
      if (!repository[method.setting].AsBool()) continue;
      input.Ensure("mergeMethod") = method.name;
      refusal = TRY(is_ready ? MergeNow(context, number, commit, method)
                             : Mutate(context, kEnableAutoMerge, input));
      if (!IsRefusalOfMethod(refusal)) break;
    }
    return refusal;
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
             result == "cancelled" || result == "action_required" || result == "startup_failure";
    };
    // Each list needs a permission of its own, and a token may have only one of them.
    const auto runs = api().List(context, url_of("check-runs"), has_failed, "check_runs");
    const auto statuses = api().List(context, url_of("status"), has_failed, "statuses");
    if (!runs && !statuses) return std::unexpected(runs.error());
    std::vector<std::string> names;
    for (const Node& run : runs.value_or(std::vector<Node>()))
      names.push_back(run["name"].AsString());
    for (const Node& status : statuses.value_or(std::vector<Node>()))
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

  Result<Reply> SendGraphql(const Context& context, const char* query, const Node& variables) {
    return api().Send(context, "POST", graphql_url_,
                      Node::Map({{"query", query}, {"variables", variables}}));
  }

  // These two return GitHub's refusal, or "".
  Result<std::string> Mutate(const Context& context, const char* mutation, const Node& input) {
    return RefusalIn(TRY(SendGraphql(context, mutation, Node::Map({{"input", input}}))));
  }

  Result<std::string> MergeNow(const Context& context, int64_t number, const std::string& commit,
                               const MergeMethod& method) {
    const Node fields = Node::Map({{"sha", commit}, {"merge_method", ToLower(method.name)}});
    return RefusalIn(TRY(api().Send(context, "PUT", UrlOf(number) + "/merge", fields)));
  }

  const std::string owner_;
  const std::string name_;
  const std::string graphql_url_;
};

}  // namespace

std::unique_ptr<Forge> NewGitHub(Api api, const Location& location) {
  return std::make_unique<GitHub>(std::move(api), location);
}

}  // namespace flux::delivery::forge
