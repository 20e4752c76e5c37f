#pragma once

#include <cstdint>
#include <utility>

#include "support/extent.h"
#include "support/hash.h"

namespace clsan {

// Values by ranges of bytes, which may overlap. The entries are the caller's, so nothing is allocated or freed here:
// the interposed free and munmap search one. It is a treap, in which each entry knows the farthest end beneath it.
template <class Value>
class IntervalMap {
 public:
  // Must be erased before it is destroyed.
  class Entry {
   public:
    Entry() = default;
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    bool Listed() const { return value_ != nullptr; }

   private:
    friend IntervalMap;

    auto Key() const { return std::pair(range_.begin, reinterpret_cast<uintptr_t>(this)); }
    uint64_t Priority() const { return Mix(0, reinterpret_cast<uintptr_t>(this)); }

    Extent range_;
    Value* value_ = nullptr;
    size_t farthest_ = 0;
    Entry* left_ = nullptr;
    Entry* right_ = nullptr;
  };

  bool Empty() const { return !root_; }

  void Insert(Entry& entry, Extent range, Value& value) {
    entry.range_ = range;
    entry.value_ = &value;
    entry.left_ = entry.right_ = nullptr;
    const auto [before, after] = Split(root_, entry);
    root_ = Merge(Merge(before, Update(&entry)), after);
  }

  // Returns whether it was there.
  bool Erase(Entry& entry) {
    bool found = false;
    if (std::exchange(entry.value_, nullptr)) root_ = Without(root_, entry, found);
    return found;
  }

  // The first value, by the start of its range, that overlaps `range` and passes the test. The test must not change the
  // map.
  Value* Find(Extent range, auto test) const { return Find(root_, range, test); }
  Value* Find(Extent range) const {
    return Find(range, [](const Value&) { return true; });
  }

  void ForEach(Extent range, auto visit) const {
    Find(range, [&](Value& value) { return visit(value), false; });
  }

 private:
  static Entry* Update(Entry* entry) {
    entry->farthest_ = std::max(
        {entry->range_.end, entry->left_ ? entry->left_->farthest_ : 0, entry->right_ ? entry->right_->farthest_ : 0});
    return entry;
  }

  static std::pair<Entry*, Entry*> Split(Entry* tree, const Entry& at) {
    if (!tree) return {};
    if (tree->Key() < at.Key()) {
      const auto [before, after] = Split(tree->right_, at);
      tree->right_ = before;
      return {Update(tree), after};
    }
    const auto [before, after] = Split(tree->left_, at);
    tree->left_ = after;
    return {before, Update(tree)};
  }

  static Entry* Merge(Entry* before, Entry* after) {
    if (!before || !after) return before ? before : after;
    if (before->Priority() > after->Priority()) {
      before->right_ = Merge(before->right_, after);
      return Update(before);
    }
    after->left_ = Merge(before, after->left_);
    return Update(after);
  }

  static Entry* Without(Entry* tree, const Entry& entry, bool& found) {
    if (!tree) return nullptr;
    found = tree == &entry;
    if (found) return Merge(tree->left_, tree->right_);
    Entry*& side = entry.Key() < tree->Key() ? tree->left_ : tree->right_;
    side = Without(side, entry, found);
    return Update(tree);
  }

  static Value* Find(const Entry* tree, Extent range, auto& test) {
    if (!tree || tree->farthest_ <= range.begin) return nullptr;
    if (Value* found = Find(tree->left_, range, test)) return found;
    if (tree->range_.begin >= range.end) return nullptr;
    if (tree->range_.Overlaps(range) && test(*tree->value_)) return tree->value_;
    return Find(tree->right_, range, test);
  }

  Entry* root_ = nullptr;
};

}  // namespace clsan
