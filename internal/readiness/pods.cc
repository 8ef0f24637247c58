#include "internal/readiness/pods.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/kinds.h"

namespace flux::readiness {
namespace {

using document::Node;

// A mirror that fetches on demand may lack an image at first. By now the kubelet has tried thrice.
constexpr Duration kMissingImagePatience = std::chrono::seconds(60);
// A controller exits with this on a bad flag or a panic. Other codes come also from an API server
// that it cannot reach yet, or from a probe on a slow node.
constexpr int64_t kBadStartExitCode = 2;
constexpr int64_t kBadStartRestarts = 2;

// The items of two lists of `holder`: those of init containers, and those of the others.
std::vector<const Node*> Both(const Node& holder, std::string_view first, std::string_view second) {
  std::vector<const Node*> items;
  for (const std::string_view list : {first, second}) {
    for (const Node& item : holder[list].items()) items.push_back(&item);
  }
  return items;
}

std::vector<const Node*> ContainerStatuses(const Node& pod) {
  return Both(pod["status"], "initContainerStatuses", "containerStatuses");
}

std::string ReasonAndMessage(const Node& state) {
  return Condition{.reason = state["reason"].AsString(), .message = state["message"].AsString()}
      .Text();
}

std::string Exit(const Node& terminated) {
  return fmt::format("exit code {} ({})", terminated["exitCode"].AsInt(),
                     ReasonAndMessage(terminated));
}

std::string ProblemOfContainer(const Node& container) {
  const Node& state = container["state"];
  std::string problem = "is running, and not ready";
  if (state["waiting"].is_map()) problem = "is waiting: " + ReasonAndMessage(state["waiting"]);
  if (state["terminated"].is_map()) {
    if (state["terminated"]["exitCode"].AsInt() == 0) return "";
    problem = "ended with " + Exit(state["terminated"]);
  }
  if (const Node& last = container["lastState"]["terminated"]; last.is_map()) {
    problem += fmt::format("; its last run ended with {}; restarts: {}", Exit(last),
                           container["restartCount"].AsInt());
  }
  return fmt::format("container {} {}", container["name"].AsString(), problem);
}

// Of a pod or a pod's template.
std::vector<const Node*> Containers(const Node& pod) {
  return Both(pod["spec"], "initContainers", "containers");
}

const Node* FindContainer(const Node& pod, const Node& name) {
  for (const Node* container : Containers(pod)) {
    if ((*container)["name"] == name) return container;
  }
  return nullptr;
}

// Whether `running`, in `pod`, is what the workload asks for now and not an earlier spec.
bool IsCurrent(const Node& workload, const Node& pod, const Node& running) {
  const Node& model = workload["spec"]["template"];
  const auto has_label = [&](const Node::Member& label) {
    return pod["metadata"]["labels"][label.key] == label.value;
  };
  if (!std::ranges::all_of(model["metadata"]["labels"].members(), has_label)) return false;
  const Node* wanted = FindContainer(model, running["name"]);
  return wanted != nullptr &&
         std::ranges::all_of(std::array{"image", "command", "args", "env"},
                             [&](const char* field) { return (*wanted)[field] == running[field]; });
}

// Only workloads and pods with the same key need comparing.
using ImageKey = std::pair<std::string_view, std::string_view>;

ImageKey KeyOf(const Node& object, const Node& container) {
  return {object["metadata"]["namespace"].AsString(), container["image"].AsString()};
}

}  // namespace

Result<std::vector<Node>> ListPods(const Context& context, kube::Client& client,
                                   const Node& workload) {
  const Node& spec = workload["spec"];
  const Node& selected = spec["selector"]["matchLabels"];
  std::vector<std::string> terms;
  for (const auto& [key, value] :
       (selected.members().empty() ? spec["template"]["metadata"]["labels"] : selected).members()) {
    terms.push_back(fmt::format("{}={}", key, value.text()));
  }
  if (terms.empty()) return std::vector<Node>();
  return client.List(context, {.api_version = "v1",
                               .kind = "Pod",
                               .ns = workload["metadata"]["namespace"].AsString(),
                               .label_selector = Join(terms, ","),
                               .max_items = 500});
}

std::vector<std::string> ProblemsOf(const Node& pod) {
  if (const Condition scheduled = ConditionOf(pod, "PodScheduled"); scheduled.is_false()) {
    return {scheduled.Text()};
  }
  std::vector<std::string> problems;
  if (pod["status"]["reason"].is_string()) problems.push_back(ReasonAndMessage(pod["status"]));
  for (const Node* container : ContainerStatuses(pod)) {
    if ((*container)["ready"].AsBool()) continue;
    std::string problem = ProblemOfContainer(*container);
    if (!problem.empty()) problems.push_back(std::move(problem));
  }
  return problems;
}

std::string_view PodWatch::LastingProblem(const Node& container, bool is_flux, TimePoint now) {
  constexpr std::string_view kUnpullable = "has an image that cannot be pulled";
  const Node& waiting = container["state"]["waiting"];
  const std::string& reason = waiting["reason"].AsString();
  if (reason == "InvalidImageName" || reason == "ErrImageNeverPull") return kUnpullable;
  if (!is_flux) return "";
  if (reason == "CrashLoopBackOff" && container["restartCount"].AsInt() >= kBadStartRestarts &&
      container["lastState"]["terminated"]["exitCode"].AsInt() == kBadStartExitCode) {
    return "keeps exiting with code 2, which usually means an argument that the controller does "
           "not accept. Check its log";
  }
  if (reason != "ErrImagePull" && reason != "ImagePullBackOff") return "";
  const std::string message = ToLower(waiting["message"].AsString());
  const std::string& image = container["image"].AsString();
  if (message.contains("not found") || message.contains("manifest unknown")) {
    missing_since_.try_emplace(image, now);
  } else if (reason == "ErrImagePull") {  // between pulls, older kubelets do not give the cause
    missing_since_.erase(image);
  }
  const bool lasted =
      missing_since_.contains(image) && now - missing_since_[image] >= kMissingImagePatience;
  return lasted ? kUnpullable : "";
}

Result<std::optional<PodWatch::Finding>> PodWatch::Look(const Context& context,
                                                        const Graph& graph) {
  const auto is_flux = [&](size_t i) { return targets_are_flux_ && graph.vertices[i].is_target(); };
  std::vector<size_t> workloads;
  std::map<ImageKey, std::vector<size_t>> by_image;
  std::string ns;
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    const Vertex& vertex = graph.vertices[i];
    if (!IsWorkload(vertex.ref) || !vertex.blocks || !vertex.settled || !vertex.object) {
      continue;
    }
    ns = workloads.empty() || ns == vertex.ref.ns ? vertex.ref.ns : "";
    workloads.push_back(i);
    for (const Node* container : Containers((*vertex.object)["spec"]["template"])) {
      by_image[KeyOf(*vertex.object, *container)].push_back(i);
    }
  }
  if (workloads.empty()) return std::nullopt;
  const std::string phase = std::ranges::any_of(workloads, is_flux) ? "" : "status.phase=Pending";
  const auto runs_awaited_image = [&](const Node& pod) {
    return std::ranges::any_of(Containers(pod), [&](const Node* container) {
      return by_image.contains(KeyOf(pod, *container));
    });
  };
  const std::vector<Node> pods = TRY(client_.List(context, {.api_version = "v1",
                                                            .kind = "Pod",
                                                            .ns = ns,
                                                            .field_selector = phase,
                                                            .keep = runs_awaited_image}));
  for (const Node& pod : pods) {
    for (const Node* container : ContainerStatuses(pod)) {
      const Node* running = FindContainer(pod, (*container)["name"]);
      if (running == nullptr || !(*container)["state"]["waiting"].is_map()) continue;
      for (const size_t i : by_image[KeyOf(pod, *running)]) {
        if (!IsCurrent(*graph.vertices[i].object, pod, *running)) continue;
        const std::string_view problem =
            LastingProblem(*container, is_flux(i), context.clock().Now());
        if (!problem.empty()) return Finding{i, problem};
      }
    }
  }
  return std::nullopt;
}

}  // namespace flux::readiness
