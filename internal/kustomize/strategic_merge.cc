#include "internal/kustomize/strategic_merge.h"

#include <algorithm>
#include <set>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/map_index.h"
#include "internal/kustomize/keyed_list.h"
#include "internal/kustomize/limits.h"
#include "internal/kustomize/merge_keys.h"

namespace flux::kustomize {
namespace {

constexpr std::string_view kDirective = "$patch";
enum class Directive : uint8_t { kMerge, kReplace, kDelete };

bool IsAbsent(const Node* node) { return node == nullptr || node->is_null(); }

// Removes the `$patch` key of a map, or the element of a list that holds nothing else.
Result<Directive> TakeDirective(Node* patch) {
  if (patch == nullptr) return Directive::kMerge;
  const Node* holder = patch;
  if (patch->is_list()) {
    const auto found = std::ranges::find_if(
        patch->items(), [](const Node& item) { return item.Find(kDirective) != nullptr; });
    if (found == patch->items().end() || found->members().size() > 1) return Directive::kMerge;
    holder = &*found;
  }
  if (holder->Find(kDirective) == nullptr) return Directive::kMerge;
  const std::string word = (*holder)[kDirective].text();
  if (word != "merge" && word != "replace" && word != "delete") {
    return Fail(ErrorCode::kInvalid, "$patch must be merge, replace or delete, not {}",
                Quote(word));
  }
  patch->Erase(kDirective);
  std::erase_if(patch->items(), [&](const Node& item) { return item[kDirective].text() == word; });
  if (word == "merge") return Directive::kMerge;
  return word == "replace" ? Directive::kReplace : Directive::kDelete;
}

// Each method takes the object's value and the patch's, either of which may be missing, and returns
// the one that now holds the result, or null if the value is to go. Both may be changed. What only
// the patch has is merged with itself, which carries out the directives inside it.
class Merger {
 public:
  explicit Merger(Resource& resource) : resource_(resource) {}

  // After a failure, the keys that lead to its cause.
  std::string Path() const { return Join(path_, "."); }

  Result<Node*> Merge(Node* old, Node* patch, const Node& lists) {
    if (patch != nullptr && patch->is_null()) return nullptr;
    // A null that is spelled out stays, and "key:" with nothing after it goes.
    if (patch == nullptr && IsAbsent(old))
      return old != nullptr && !old->text().empty() ? old : nullptr;
    if (!IsAbsent(old) && patch != nullptr &&
        (old->is_map() != patch->is_map() || old->is_list() != patch->is_list())) {
      return Fail(ErrorCode::kInvalid, "the patch has {} where the object has {}",
                  DescribeType(*patch), DescribeType(*old));
    }
    // An empty list or map takes the style of the patch.
    if (!IsAbsent(old) && patch != nullptr && IsEmpty(*old)) old->set_mark(patch->mark());
    Node* latest = patch != nullptr ? patch : old;
    if (IsScalar(*latest) || (latest->is_list() && !lists.is_list())) return latest;

    Node* result = old;
    if (IsAbsent(old)) {
      result = patch;
      if (patch->is_map() && TakeDirective(patch) == Directive::kDelete) return nullptr;
    } else {
      const Directive directive = TRY(TakeDirective(patch));
      if (directive == Directive::kDelete) return nullptr;
      if (directive == Directive::kReplace) result = patch;
    }
    TRY(result->is_map() ? MergeMap(*result, patch, lists) : MergeList(*result, patch, lists));
    return result;
  }

 private:
  Status MergeMap(Node& map, Node* patch, const Node& known_lists) {
    // A built-in object inside a custom one merges by its own type.
    const Node* lists = &known_lists;
    if (lists->is_null()) lists = &MergeKeysOf(map);
    if (lists->is_null() && patch != nullptr) lists = &MergeKeysOf(*patch);

    std::map<std::string, Node*> changes;
    for (const Node::Member& member : map.members()) changes[member.key] = nullptr;
    if (patch != nullptr) {
      for (Node::Member& member : patch->members()) changes[member.key] = &member.value;
    }
    document::MapIndex index(map);
    for (const auto& [key, change] : changes) {
      Node* old = index.Find(key);
      if (old != nullptr) resource_.shared.Refresh(*old);
      path_.push_back(key);
      Node* merged = TRY(Merge(old, change, (*lists)[key]));
      path_.pop_back();
      if (merged == nullptr) {
        index.Erase(key);
        continue;
      }
      QuoteIfAmbiguous(*merged);
      if (old == nullptr) {
        if (patch->mark() == Node::Mark::kNonStringKey) NoteNewKey(map, key);
        index.Ensure(key) = *merged;
      } else if (merged != old) {
        resource_.Assign(*old, *merged);
      } else {
        resource_.shared.Record(*old);
      }
    }
    return {};
  }

  Status MergeList(Node& list, Node* patch, const Node& rule) {
    std::vector<std::string> keys = ToStrings(rule.items()[0]);
    if (keys.empty()) return MergeScalars(list, patch);
    if (std::max(list.items().size(), patch != nullptr ? patch->items().size() : 0) >
        kMaxMergedElements) {
      return Fail(ErrorCode::kInvalid, "the list has more than {} elements", kMaxMergedElements);
    }
    for (const Node& element : list.items()) {
      if (element.is_map() || element.is_null()) continue;
      return Fail(ErrorCode::kInvalid, "an element is {}, not a map", DescribeType(element));
    }
    const std::vector<Identity> identities = CollectIdentities(patch, &list, keys);
    const Node no_lists;
    const Node& element_lists = rule.items().size() > 1 ? rule.items()[1] : no_lists;
    KeyedList remaining(keys, &list);
    const KeyedList changes(keys, patch);
    KeyedList result(keys, nullptr);
    for (const Identity& identity : identities) {
      Node* change = (patch == &list ? remaining : changes).Find(identity);
      Node* merged = TRY(Merge(remaining.Find(identity), change, element_lists));
      if (merged == nullptr || IsEmpty(*merged)) {
        remaining.Put(identity, nullptr);
      } else {
        result.Put(identity, merged);
      }
    }
    for (Node* element : remaining.elements()) result.Keep(element);

    std::vector<Node> items;
    items.reserve(result.elements().size());
    for (const Node* element : result.elements()) items.push_back(*element);
    list.items() = std::move(items);
    return {};
  }

  // The patch's values, then the list's others.
  static Status MergeScalars(Node& list, const Node* patch) {
    std::vector<Node> items;
    std::set<std::string_view> seen;
    for (const Node* source : {patch, &std::as_const(list)}) {
      if (source == nullptr) continue;
      for (const Node& item : source->items()) {
        TRY(ExpectScalar(item));
        if (!item.is_null() && seen.insert(item.text()).second) items.push_back(item);
      }
    }
    list.items() = std::move(items);
    return {};
  }

  Resource& resource_;
  std::vector<std::string> path_;
};

}  // namespace

Status StrategicMerge(Resource& resource, Node patch) {
  Merger merger(resource);
  const Result<Node*> merged = merger.Merge(&resource.object, &patch, Node());
  if (!merged) {
    const Status failure = std::unexpected(merged.error());
    return merger.Path().empty() ? failure : While(merger.Path(), failure);
  }
  // kustomize drops the result of "$patch: replace" on a whole object, so that changes nothing.
  if (*merged == nullptr) resource.object = Node();
  return {};
}

}  // namespace flux::kustomize
