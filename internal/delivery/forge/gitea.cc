// Gitea, and Forgejo.
#include "internal/base/format.h"
#include "internal/delivery/forge/pulls_api.h"

namespace flux::delivery::forge {
namespace {

// Gitea cannot select requests by their branch, so a search of the closed ones has to end
// somewhere.
constexpr int kPagesOfClosedRequests = 4;
constexpr const char* kNewLabelColour = "#ededed";

class Gitea final : public PullsApi {
 public:
  Gitea(Api api, const Location& location) : PullsApi(std::move(api), location) {}

  Result<std::optional<PullRequest>> FindOpen(const Context& context,
                                              const std::string& head) override {
    return FindNewest(context, fmt::format("state=open&sort=oldest&limit={}", Api::kPageSize),
                      head);
  }

  Result<std::optional<PullRequest>> FindLastClosed(const Context& context,
                                                    const std::string& head) override {
    return FindNewest(context,
                      fmt::format("state=closed&sort=recentupdate&limit={}", Api::kPageSize), head,
                      kPagesOfClosedRequests);
  }

  // Gitea silently passes over a name that is not among its labels.
  Status AddLabels(const Context& context, int64_t number,
                   const std::set<std::string>& labels) override {
    const std::string url = fmt::format("{}/issues/{}/labels", repository_url(), number);
    const Node fields = Node::Map({{"labels", Node::List({labels.begin(), labels.end()})}});
    const Node added = TRY(api().Call(context, "POST", url, fields));
    std::set<std::string> missing = labels;
    for (const Node& label : added.items()) missing.erase(label["name"].AsString());
    if (missing.empty()) return {};
    for (const std::string& name : missing) {
      const Node label = Node::Map({{"name", name}, {"color", kNewLabelColour}});
      TRY(api().Call(context, "POST", repository_url() + "/labels", label));
    }
    TRY(api().Call(context, "POST", url, fields));
    return {};
  }

  Result<std::string> TryAutoMerge(const Context& context, int64_t number,
                                   const std::string& commit) override {
    const Node repository = TRY(api().Call(context, "GET", repository_url()));
    const Node& style = repository["default_merge_style"];
    const Node merge = Node::Map({{"Do", style.is_string() ? style : Node("merge")},
                                  {"head_commit_id", commit},
                                  {"merge_when_checks_succeed", true}});
    const Reply reply = TRY(api().Send(context, "POST", UrlOf(number) + "/merge", merge));
    if (reply.succeeded() || reply.message.contains("already scheduled")) return "";
    return fmt::format("HTTP {} {}", reply.status, reply.message);
  }

  Result<std::vector<std::string>> ListFailedChecks(const Context& context,
                                                    const std::string& commit) override {
    const std::string url =
        fmt::format("{}/commits/{}/status?limit={}", repository_url(), commit, Api::kPageSize);
    const auto has_failed = [](const Node& check) {
      return check["status"].AsString() == "failure" || check["status"].AsString() == "error";
    };
    std::vector<std::string> names;
    for (const Node& check : TRY(api().List(context, url, has_failed, "statuses")))
      names.push_back(check["context"].AsString());
    return names;
  }

 private:
  bool HasConflict(const Node& pull) const override {
    return !pull["mergeable"].AsBool() && !pull["draft"].AsBool();
  }
};

}  // namespace

std::unique_ptr<Forge> NewGitea(Api api, const Location& location) {
  return std::make_unique<Gitea>(std::move(api), location);
}

}  // namespace flux::delivery::forge
