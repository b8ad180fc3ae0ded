#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "taskmanager/state/map_table.h"
#include "taskmanager/state/sort_prefix.h"

namespace weir {

// Walks several maps of one key group as one, in the order of their sub-keys. Entries with equal
// sub-keys come one after the other.
class SliceMerge {
 public:
  SliceMerge(MapTable& table, KeyGroup group, std::span<const std::string> maps) {
    cursors_.reserve(maps.size());
    for (const std::string& map : maps) {
      MapTable::Cursor& cursor = cursors_.emplace_back(table, StateKey::InGroup(group, map));
      if (cursor.Valid()) heap_.push_back(Head::Of(cursor));
    }
    std::sort(heap_.begin(), heap_.end());
  }

  bool Valid() const { return !heap_.empty(); }
  std::string_view subkey() const { return heap_.front().subkey; }
  std::string_view value() const { return heap_.front().cursor->value(); }
  // The index in `maps`.
  size_t source() const { return heap_.front().cursor - cursors_.data(); }

  void Next() {
    MapTable::Cursor& cursor = *heap_.front().cursor;
    cursor.Next();
    if (cursor.Valid()) {
      heap_.front() = Head::Of(cursor);
    } else {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    SiftDown();
  }

 private:
  struct Head {
    static Head Of(MapTable::Cursor& cursor) {
      return {SortPrefix(cursor.subkey()), cursor.subkey(), &cursor};
    }
    bool operator<(const Head& other) const {
      return prefix.Compare(other.prefix, [&] { return subkey.compare(other.subkey); }) < 0;
    }

    SortPrefix prefix;
    std::string_view subkey;
    MapTable::Cursor* cursor;
  };

  // Unlike a pop and a push, this stops at once while one map stays in front.
  void SiftDown() {
    for (size_t parent = 0, child = 1; child < heap_.size(); child = 2 * parent + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (!(heap_[child] < heap_[parent])) return;
      std::swap(heap_[parent], heap_[child]);
      parent = child;
    }
  }

  std::vector<MapTable::Cursor> cursors_;
  std::vector<Head> heap_;
};

}  // namespace weir
