#pragma once

#include <span>
#include <string>
#include <vector>

#include "taskmanager/operators/ranking/rank_counter.h"
#include "taskmanager/operators/rows/open_windows.h"
#include "taskmanager/operators/rows/row_store.h"
#include "taskmanager/operators/rows/sort_keys.h"

namespace weir {

// The rows that may yet be among the first of their partition. A window's map has them by partition
// and then in order, with their sort key as the note.
//
// Without retractions a partition is cut back to the last rank whenever it has doubled, and rows
// behind that cut are not stored at all. With them, any row may move up, so all are kept.
class Candidates {
 public:
  // `plan` must outlive it.
  Candidates(const proto::WindowRank& plan, bool input_updates, OperatorState& state);

  void Add(const Batch& batch, std::span<const OpenWindows::Part> parts);
  RowStore::Cursor Read(const StateKey& window) const { return {rows_, window}; }
  void Drop(const StateKey& window);

 private:
  struct Partition {
    int64_t rows = 0;
    int64_t rows_after_cut = 0;
    std::string cut;  // The sort key of the last row that was kept then, or empty.
  };

  void CountAll(const Batch& batch, std::span<const OpenWindows::Part> parts);
  // Appends to `chosen_` the rows of the part that are worth storing.
  void Choose(const OpenWindows::Part& part);
  void Store(const OpenWindows::Part& part, size_t begin, size_t end);
  void Cut(const OpenWindows::Part& part, Partition& partition);

  Partition Load(const OpenWindows::Part& part);
  void Save(const OpenWindows::Part& part, const Partition& partition);
  std::string& BeginSubkey(const OpenWindows::Part& part);
  bool Beats(std::string_view sort_key, std::string_view earlier) const;

  const proto::WindowRank& plan_;
  const bool input_updates_;
  // Then the partition is the whole sub-key, and a better row overwrites the one that is there.
  const bool keeps_one_;
  RowStore rows_;
  MapTable& partitions_;
  RankCounter ranks_;

  // Of the batch in hand.
  SortKeys sort_keys_;
  std::vector<RowIndex> chosen_;
  RowPacker packed_;
  KeyEncoder whole_rows_;
  std::string subkey_;
};

}  // namespace weir
