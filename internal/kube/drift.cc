#include "internal/kube/drift.h"

#include <algorithm>
#include <set>

#include "internal/base/duration.h"
#include "internal/base/encoding.h"
#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/kube/normalize.h"
#include "internal/kube/quantity.h"

namespace flux::kube {
namespace {

using Type = Node::Type;

bool IsAny(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, key) != keys.end();
}

// Where a value sits. With no schema at hand, the names around it say how the server treats it.
struct Place {
  std::string path;
  std::string_view key;  // a list's entries have their list's
  std::string_view parent_key;
  std::vector<const Node*> owners;  // each trusted manager's fields from here down, as FieldsV1

  // The user's own text, which the server stores as it is given.
  bool HoldsText() const {
    return IsAny(parent_key, {"labels", "annotations", "data", "binaryData", "matchLabels",
                              "nodeSelector", "selector"}) ||
           IsAny(key, {"args", "command"});
  }
  bool HoldsQuantity() const {
    return IsAny(parent_key, {"limits", "requests", "hard", "capacity", "overhead", "max", "min",
                              "default", "defaultRequest", "maxLimitRequestRatio", "target"}) ||
           IsAny(key, {"sizeLimit", "divisor"});
  }
  // Whether zero here is a choice, which differs from leaving the field out.
  bool KeepsZero() const {
    return HoldsText() || HoldsQuantity() ||
           IsAny(key, {"replicas", "runAsUser", "runAsGroup", "fsGroup", "allowPrivilegeEscalation",
                       "automountServiceAccountToken"});
  }
  bool IsOwnedWhole() const {
    return std::ranges::any_of(owners, [](const Node* set) { return set->members().empty(); });
  }

  Place Member(std::string_view name) const {
    Place place{fmt::format("{}{}{}", path, path.empty() ? "" : ".", name), name, key};
    for (const Node* set : owners) {
      if (const Node* field = set->Find(fmt::format("f:{}", name))) place.owners.push_back(field);
    }
    return place;
  }

  Place Entry(const Node& entry, std::string_view label) const {
    Place place{fmt::format("{}[{}]", path, label), key, parent_key};
    for (const Node* set : owners) {
      for (const auto& [name, fields] : set->members()) {
        if (!name.starts_with("k:")) continue;
        const Node keys = document::ParseJson(name.substr(2)).value_or(Node());
        const auto agrees = [&](const auto& part) { return entry[part.key] == part.value; };
        if (std::ranges::all_of(keys.members(), agrees)) place.owners.push_back(&fields);
      }
    }
    return place;
  }
};

bool IsNumber(const Node& node) { return node.type() == Type::kInt || node.type() == Type::kFloat; }

bool IsSameScalar(const Node& desired, const Node& live, const Place& place) {
  if (desired == live) return true;
  const bool zero = desired == Node("") || desired == Node(0) || desired == Node(false);
  if (zero && !place.KeepsZero()) {
    // The server drops a zero, or puts a default in its place; but never `true`, or a variable.
    return live.is_null() || (desired.type() != Type::kBool && place.key != "value");
  }
  if (live.is_null()) return false;
  if (place.HoldsQuantity()) return IsSameQuantity(desired.text(), live.text());
  if (IsNumber(desired) && IsNumber(live)) {
    return std::strtold(desired.text().c_str(), nullptr) ==
           std::strtold(live.text().c_str(), nullptr);
  }
  if (place.HoldsText() || place.key == "value") return false;
  const Result<Duration> wanted = ParseDuration(desired.AsString());
  const Result<Duration> found = ParseDuration(live.AsString());
  return wanted && found && *wanted == *found;
}

// The field that tells a list's entries apart, or "" if there is none.
std::string_view KeyOfList(const Node& list) {
  for (const std::string_view key : {"mountPath", "name", "containerPort", "port"}) {
    std::set<std::string_view> values;
    for (const Node& entry : list.items()) values.insert(entry[key].text());
    if (values.size() == list.items().size() && !values.contains("")) return key;
  }
  return "";
}

void Compare(const Node& desired, const Node& live, const Place& place,
             std::vector<std::string>& drift);

// Against each live entry that could be this one, reporting on the first if none matches.
void CompareEntry(const Node& entry, const Node& live_list, std::string_view key,
                  const Place& place, std::vector<std::string>& drift) {
  std::vector<std::string> first;
  for (const Node& candidate : live_list.items()) {
    if (!key.empty() && candidate[key] != entry[key]) continue;
    std::vector<std::string> found;
    Compare(entry, candidate, place, found);
    if (found.empty()) return;
    if (first.empty() && !key.empty()) first = std::move(found);
  }
  if (first.empty() && (key.empty() || place.owners.empty())) first = {place.path};
  drift.insert(drift.end(), first.begin(), first.end());
}

void CompareList(const Node& desired, const Node& live, const Place& place,
                 std::vector<std::string>& drift) {
  if (IsAny(place.key, {"args", "command"})) {
    if (desired.items() != live.items()) drift.push_back(place.path);
    return;
  }
  const std::string_view key = KeyOfList(desired);
  for (size_t index = 0; index < desired.items().size(); ++index) {
    const Node& entry = desired.items()[index];
    // An empty string in a list, such as the core API group, is never dropped or defaulted.
    const bool scalar = !entry.is_map() && !entry.is_list();
    if (scalar && std::ranges::find(live.items(), entry) != live.items().end()) continue;
    const Place at = place.Entry(entry, key.empty() ? std::to_string(index) : entry[key].text());
    if (entry.is_string()) {
      drift.push_back(at.path);
    } else {
      CompareEntry(entry, live, key, at, drift);
    }
  }
}

void Compare(const Node& desired, const Node& live, const Place& place,
             std::vector<std::string>& drift) {
  if (desired.is_null() || place.IsOwnedWhole() || desired == live) return;
  if (desired.is_list()) {
    CompareList(desired, live, place, drift);
  } else if (desired.is_map()) {
    for (const auto& [key, value] : desired.members()) {
      Compare(value, live[key], place.Member(key), drift);
    }
  } else if (!IsSameScalar(desired, live, place)) {
    drift.push_back(place.path);
  }
}

// The part of `desired` that the server should hold, spelled as the server spells it.
Node Expected(const Node& desired) {
  Node expected = NormalizeForApply(desired);
  expected.Erase("apiVersion");
  expected.Erase("kind");
  const Node& metadata = desired["metadata"];
  expected.Ensure("metadata") =
      Node::Map({{"labels", metadata["labels"]}, {"annotations", metadata["annotations"]}});
  if (expected["aggregationRule"].is_map()) expected.Erase("rules");  // a controller writes them
  if (Node* bytes = expected.Find(IsKind(desired, "", "Secret") ? "data" : "binaryData")) {
    for (auto& [key, value] : bytes->members()) {
      const Result<std::string> decoded = Base64Decode(value.text());
      if (decoded && value.is_string()) value = Base64Encode(*decoded);
    }
  }
  return expected;
}

// The entry of `list` that a key of a FieldsV1 set names by its merge keys or by its value.
const Node* FindListEntry(const Node& list, const Node& wanted) {
  const auto found = std::ranges::find_if(list.items(), [&](const Node& item) {
    if (!wanted.is_map()) return item == wanted;
    // A key that the item lacks was defaulted.
    return std::ranges::all_of(wanted.members(), [&](const Node::Member& member) {
      return item[member.key].is_null() || item[member.key] == member.value;
    });
  });
  return found == list.items().end() ? nullptr : &*found;
}

// A Go client that applies through Kubernetes' own types sends these even if they are unset.
bool IsAlwaysSent(std::string_view field, const Node& owned) {
  return field == "status" ||
         (owned.members().empty() &&
          IsAny(field, {"creationTimestamp", "metadata", "protocol", "resources", "spec",
                        "strategy", "targetPort", "updateStrategy"}));
}

void CollectDropped(const Node& value, const Node& owned, const std::string& path,
                    std::vector<std::string>& dropped) {
  for (const auto& [key, below] : owned.members()) {
    if (key == ".") continue;
    const std::string name = key.substr(2);
    const bool is_field = key.starts_with("f:");
    if (is_field && IsAlwaysSent(name, below)) continue;
    const Node entry = is_field ? Node() : document::ParseJson(name).value_or(Node());
    const Node* part = is_field ? value.Find(name) : FindListEntry(value, entry);
    const std::string& label =
        (entry.members().empty() ? entry : entry.members().front().value).text();
    const std::string at = is_field ? fmt::format("{}{}{}", path, path.empty() ? "" : ".", name)
                                    : fmt::format("{}[{}]", path, label);
    if (part != nullptr || (is_field && !below.members().empty())) {
      static const Node kUnset;
      CollectDropped(part != nullptr ? *part : kUnset, below, at, dropped);
    } else {
      dropped.push_back(at);
    }
  }
}

void CollectLongerLists(const Node& desired, const Node& live, const Place& place,
                        std::vector<std::string>& longer) {
  if (place.owners.empty()) return;
  for (const auto& [key, value] : desired.members())
    CollectLongerLists(value, live[key], place.Member(key), longer);
  if (!desired.is_list()) return;
  if (place.IsOwnedWhole()) {
    if (live.items().size() > desired.items().size()) longer.push_back(place.path);
    return;
  }
  const std::string_view key = KeyOfList(desired);
  for (const Node& entry : desired.items()) {
    for (const Node& candidate : live.items()) {
      if (!key.empty() && candidate[key] == entry[key])
        CollectLongerLists(entry, candidate, place.Entry(entry, entry[key].text()), longer);
    }
  }
}

// The top of `live`, with the fields of the managers that `is_chosen` accepts.
Place TopOf(const Node& live, const std::function<bool(const Node& entry)>& is_chosen) {
  Place top;
  for (const Node& entry : live["metadata"]["managedFields"].items()) {
    if (is_chosen && is_chosen(entry) && !entry["fieldsV1"].members().empty())
      top.owners.push_back(&entry["fieldsV1"]);
  }
  return top;
}

std::string WithoutListEntries(std::string_view path) {
  std::string bare;
  for (const std::string_view part : Split(path, '[')) bare += part.substr(part.find(']') + 1);
  return bare + ".";
}

}  // namespace

std::vector<std::string> FindDroppedFields(const Node& desired, const Node& entry) {
  std::vector<std::string> dropped;
  CollectDropped(NormalizeForApply(desired), entry["fieldsV1"], "", dropped);
  return dropped;
}

bool PathsOverlap(std::string_view a, std::string_view b) {
  const std::string first = WithoutListEntries(a);
  const std::string second = WithoutListEntries(b);
  return first.starts_with(second) || second.starts_with(first);
}

std::vector<std::string> FindDrift(const Node& desired, const Node& live,
                                   const std::function<bool(const Node& entry)>& is_trusted) {
  std::vector<std::string> drift;
  Compare(Expected(desired), live, TopOf(live, is_trusted), drift);
  return drift;
}

std::vector<std::string> FindLongerLists(const Node& desired, const Node& live,
                                         const std::function<bool(const Node& entry)>& is_trusted) {
  std::vector<std::string> longer;
  CollectLongerLists(Expected(desired), live, TopOf(live, std::not_fn(is_trusted)), longer);
  return longer;
}

}  // namespace flux::kube
