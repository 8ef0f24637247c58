// The tree that JSON and YAML documents are read into and written from.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace flux::document {

// A value: copying copies the whole subtree. Reading never fails. A missing key, or a node of
// another type, reads as null, "", 0, false or no children, so lookups chain:
//   object["status"]["artifact"]["revision"].AsString()
class Node {
 public:
  enum class Type : uint8_t { kNull, kBool, kInt, kFloat, kString, kList, kMap };
  // A template, so that Node's own constructors can use it complete, as clang demands.
  template <typename Value>
  struct Entry {
    std::string key;
    Value value;
  };
  using Member = Entry<Node>;

  Node() = default;
  // Implicit, so that Node::Map({{"name", name}, {"replicas", 1}}) reads as the document does.
  Node(std::string text) : type_(Type::kString), text_(std::move(text)) {}
  Node(std::string_view text) : Node(std::string(text)) {}
  Node(const char* text) : Node(std::string(text)) {}
  template <std::same_as<bool> Bool>
  Node(Bool value) : type_(Type::kBool), text_(value ? "true" : "false") {}
  template <std::signed_integral Int>
  Node(Int value) : type_(Type::kInt), text_(std::to_string(value)) {}

  // A scalar of any type from its spelling, which for a boolean or a number must be JSON's.
  static Node Scalar(Type type, std::string text);
  static Node List(std::vector<Node> items = {});
  // Keys must be distinct.
  static Node Map(std::vector<Member> members = {});

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::kNull; }
  bool is_string() const { return type_ == Type::kString; }
  bool is_list() const { return type_ == Type::kList; }
  bool is_map() const { return type_ == Type::kMap; }

  // The spelling of a scalar of any type.
  const std::string& text() const { return text_; }
  const std::string& AsString() const;
  int64_t AsInt(int64_t fallback = 0) const;
  bool AsBool() const { return type_ == Type::kBool && text_ == "true"; }

  // In document order. Write through these only to a node of the matching type.
  const std::vector<Node>& items() const { return items_; }
  std::vector<Node>& items() { return items_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }

  const Node& operator[](std::string_view key) const;
  // Null if there is no such key.
  const Node* Find(std::string_view key) const;
  Node* Find(std::string_view key);

  // The value at `key`, added as null if it is missing. A node that is not a map becomes one.
  // Adding a key invalidates references to this map's other values.
  Node& Ensure(std::string_view key);
  // Ensure() for each key in turn: object.Ensure({"metadata", "labels", "app"}) = "flux";
  Node& Ensure(std::initializer_list<std::string_view> keys);
  // Says whether the key was there.
  bool Erase(std::string_view key);
  // A node that is not a list becomes one.
  void Append(Node item);

  // Where a parser found the node, from 1; otherwise 0. Equality ignores it.
  int line() const { return line_; }
  void set_line(int line) { line_ = line; }

  // What ParseYaml notes when it keeps scalars as written. Equality ignores it.
  enum class Mark : uint8_t {
    kNone,
    kPlain,         // a scalar without quotes or a tag
    kInferred,      // a plain scalar that a program wrote, whose type follows its text
    kQuoted,        // a quoted or literal scalar
    kFolded,        // a folded block scalar
    kFlow,          // a list or map in brackets or braces
    kNonStringKey,  // a map with a key that YAML reads as a number, a boolean or null
    kRepeatedKey,   // a map that had a key twice
  };
  Mark mark() const { return mark_; }
  void set_mark(Mark mark) { mark_ = mark; }

  // A number for the tree's owner to tell nodes apart by; otherwise 0. Equality ignores it.
  uint16_t group() const { return group_; }
  void set_group(uint16_t group) { group_ = group; }

  // The order of a map's keys does not matter.
  bool operator==(const Node& other) const;

 private:
  Type type_ = Type::kNull;
  Mark mark_ = Mark::kNone;
  uint16_t group_ = 0;
  int line_ = 0;
  std::string text_;
  std::vector<Node> items_;
  std::vector<Member> members_;
};

}  // namespace flux::document
