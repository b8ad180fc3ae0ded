#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/data/string_list.h"
#include "taskmanager/state/hash_index.h"
#include "taskmanager/state/state_key.h"
#include "taskmanager/state/table.h"

namespace weir {

// A map per key, from sub-key to packed row, in the byte order of the sub-keys. One map may be far
// larger than memory. A view of a value lasts until its sub-key is written or its map is cleared,
// or until the next eviction.
class MapTable final : public Table {
 public:
  class Cursor;

  MapTable(TableSpace& space, std::string id);
  ~MapTable() override;

  // Whether the key's map has an entry.
  bool Contains(const StateKey& key);
  std::optional<std::string_view> Get(const StateKey& key, std::string_view subkey);
  void Put(const StateKey& key, std::string_view subkey, std::string_view value);
  // Returns the value that the sub-key has, if it has one, and then changes nothing.
  std::optional<std::string_view> PutIfAbsent(const StateKey& key, std::string_view subkey,
                                              std::string_view value);
  void Erase(const StateKey& key, std::string_view subkey);
  void Clear(const StateKey& key);

  void Evict(Tick warm_ticks) override;
  void Restore(std::string_view key, std::string_view value) override;

 private:
  struct Map;
  class Page;
  using Index = HashIndex<Map>;

  Index::Slot& FindSlot(const StateKey& key);
  // Null only if the map is known to be empty.
  Map* Find(const StateKey& key);
  Map& FindOrAdd(const StateKey& key);
  void LoadIfSmall(Map& map);
  void Add(Map& map, Cell* cell);
  void DisposeCells(Map& map);
  void Destroy(Map* map);
  void DropIfEmpty(const StateKey& key, Map& map);
  std::string_view CellKeyOf(const Map& map, std::string_view subkey);
  void Read(const StateKey& key, std::string_view from, Page& page);

  Index index_;
  bool wholly_in_memory_ = true;
  std::string key_buffer_;
};

// Copies of some neighbouring entries.
class MapTable::Page {
 public:
  void Reset(size_t most_entries);
  void Expect(size_t entries, size_t bytes_each);
  // Returns false, and adds nothing, if the page is full.
  bool Add(std::string_view subkey, std::string_view value);

  size_t size() const { return parts_.size() / 2; }
  size_t most_entries() const { return most_entries_; }
  bool overflowed() const { return overflowed_; }
  std::string_view subkey(size_t i) const { return parts_[2 * i]; }
  std::string_view value(size_t i) const { return parts_[2 * i + 1]; }

 private:
  StringList parts_;
  size_t most_entries_ = 0;
  bool overflowed_ = false;
};

// Walks one map in order. It reads ahead by copying, so writes and evictions do not disturb it,
// though it may miss a write ahead of it. Its views last until it advances.
class MapTable::Cursor {
 public:
  // Starts at the first sub-key not below `from`, and at first reads `expected` entries.
  Cursor(MapTable& table, const StateKey& key, std::string_view from = {}, size_t expected = 64);

  bool Valid() const { return position_ < page_.size(); }
  std::string_view subkey() const { return page_.subkey(position_); }
  std::string_view value() const { return page_.value(position_); }
  void Next() {
    if (++position_ == page_.size() && page_.overflowed()) ReadNextPage();
  }

 private:
  void ReadNextPage();

  MapTable* table_;
  KeyGroup group_;
  std::string key_;
  Page page_;
  size_t position_ = 0;
};

}  // namespace weir
