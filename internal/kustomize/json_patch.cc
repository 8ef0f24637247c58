#include "internal/kustomize/json_patch.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::kustomize {
namespace {

// The last step of a JSON pointer, and the list or map that it is taken from.
class Slot {
 public:
  static Result<Slot> Find(Node& document, const Node& operation, std::string_view field) {
    if (!operation[field].is_string())
      return Fail(ErrorCode::kInvalid, "the operation has no {} field", field);
    const std::string_view pointer = operation[field].text();
    const std::vector<std::string_view> steps = Split(pointer, '/');
    if (steps.size() < 2)
      return Fail(ErrorCode::kInvalid, "the {} field must start with a slash", field);
    Slot slot;
    for (size_t i = 1; i < steps.size(); ++i) {
      slot.parent_ = i == 1 ? &document : slot.Get().value_or(nullptr);
      if (slot.parent_ == nullptr || IsScalar(*slot.parent_)) {
        return Fail(ErrorCode::kInvalid, "there is no map or list at {}",
                    pointer.substr(0, steps[i].data() - pointer.data() - 1));
      }
      slot.key_ = ReplaceAll(ReplaceAll(steps[i], "~1", "/"), "~0", "~");
      slot.depth_ = i;
    }
    return slot;
  }

  size_t depth() const { return depth_; }

  // Null for a key that a map lacks.
  Result<Node*> Get() const {
    if (parent_->is_map()) return parent_->Find(key_);
    return &*TRY(Position(parent_->items().size()));
  }

  Status Set(Node value) const {
    (parent_->is_map() ? parent_->Ensure(key_) : *TRY(Get())) = std::move(value);
    return {};
  }

  Status Insert(Node value) const {
    if (parent_->is_map()) return Set(std::move(value));
    std::vector<Node>& items = parent_->items();
    const auto position = key_ == "-" ? items.end() : TRY(Position(items.size() + 1));
    items.insert(position, std::move(value));
    return {};
  }

  Result<Node> Take() const {
    Node* found = TRY(Get());
    if (found == nullptr) return Fail(ErrorCode::kInvalid, "there is no key {}", Quote(key_));
    Node value = std::move(*found);
    if (!parent_->Erase(key_)) parent_->items().erase(TRY(Position(parent_->items().size())));
    return value;
  }

 private:
  Result<std::vector<Node>::iterator> Position(size_t places) const {
    const auto count = static_cast<int64_t>(places);
    const std::optional<int64_t> index = ParseInt(key_);
    if (index && *index >= -count && *index < count) {
      return parent_->items().begin() + (*index < 0 ? *index + count : *index);
    }
    return Fail(ErrorCode::kInvalid, "{} is not an index in a list of length {}", Quote(key_),
                parent_->items().size());
  }

  Node* parent_ = nullptr;
  std::string key_;
  size_t depth_ = 0;
};

// The value at `from` for a copy or a move, and otherwise the operation's own.
Result<Node> Operand(Node& document, const Node& operation) {
  const std::string& op = operation["op"].text();
  if (op != "copy" && op != "move") return operation["value"];
  const Slot from = TRY(Slot::Find(document, operation, "from"));
  if (op == "move") return from.Take();
  const Node* found = TRY(from.Get());
  return found != nullptr ? *found : Node();
}

Status Test(const Node* found, const Node& expected) {
  if (found != nullptr ? *found == expected : expected.is_null()) return {};
  return Fail(ErrorCode::kInvalid, "the test failed, because the object has another value");
}

}  // namespace

Result<Node> ReadJsonPatch(const Source& source) {
  const std::string start = fmt::format("{}:{}", source.name, source.first_line);
  // What starts as JSON does must be JSON.
  Node operations =
      TRY(source.text.starts_with('[') ? While(start, document::ParseJson(source.text))
                                       : ReadSettings(source));
  const auto is_operation = [](const Node& item) { return item.is_map() || item.is_null(); };
  if (operations.is_null() ||
      (operations.is_list() && std::ranges::all_of(operations.items(), is_operation))) {
    return operations;
  }
  return Fail(ErrorCode::kInvalid, "{}: a JSON patch must be a list of operations", start);
}

Status ApplyOperation(Node& document, const Node& operation, Budget& budget) {
  const std::string& op = operation["op"].text();
  if (op != "add" && op != "remove" && op != "replace" && op != "move" && op != "copy" &&
      op != "test") {
    return Fail(ErrorCode::kInvalid, "op must be add, remove, replace, move, copy or test");
  }
  Node value = TRY(Operand(document, operation));
  if (operation["path"] == Node("")) {
    if (op == "test") return Test(&document, value);
    if (op == "replace" && value.is_map()) {
      document = std::move(value);
      return budget.Spend(document);
    }
  }
  const Slot slot = TRY(Slot::Find(document, operation, "path"));
  if (op == "test") return Test(TRY(slot.Get()), value);
  if (op == "remove") {
    TRY(slot.Take());
    return {};
  }
  TRY(budget.Spend(value, slot.depth()));
  return op == "replace" ? slot.Set(std::move(value)) : slot.Insert(std::move(value));
}

}  // namespace flux::kustomize
