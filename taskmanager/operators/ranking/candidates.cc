#include "taskmanager/operators/ranking/candidates.h"

#include <algorithm>

namespace weir {

Candidates::Candidates(const proto::WindowRank& plan, bool input_updates, OperatorState& state)
    : plan_(plan),
      input_updates_(input_updates),
      keeps_one_(plan.function() == proto::WindowRank::ROW_NUMBER && plan.last_rank() == 1),
      rows_(state, "rows", {state.stored_parts(), state.parts()}),
      partitions_(state.OpenMaps("partitions")),
      ranks_(plan.function()),
      sort_keys_(plan.order()) {}

void Candidates::Add(const Batch& batch, std::span<const OpenWindows::Part> parts) {
  sort_keys_.Encode(batch);
  if (input_updates_) return CountAll(batch, parts);
  chosen_.clear();
  std::vector<size_t> starts = {0};
  for (const OpenWindows::Part& part : parts) {
    Choose(part);
    starts.push_back(chosen_.size());
  }
  packed_.Pack(Take(batch, chosen_));
  for (size_t i = 0; i < parts.size(); ++i) {
    if (starts[i] < starts[i + 1]) Store(parts[i], starts[i], starts[i + 1]);
  }
}

void Candidates::Drop(const StateKey& window) {
  rows_.table().Clear(window);
  partitions_.Clear(window);
}

void Candidates::CountAll(const Batch& batch, std::span<const OpenWindows::Part> parts) {
  packed_.Pack(batch);
  EncodeWholeRows(batch, whole_rows_);
  for (const OpenWindows::Part& part : parts) {
    for (const RowIndex row : part.rows) {
      (BeginSubkey(part) += sort_keys_[row]) += whole_rows_[row];
      rows_.Count(part.map, subkey_, batch.KindOf(row), packed_[row], sort_keys_[row]);
    }
  }
}

bool Candidates::Beats(std::string_view sort_key, std::string_view earlier) const {
  const bool tie_counts =
      plan_.last_wins_ties() || plan_.function() != proto::WindowRank::ROW_NUMBER;
  return tie_counts ? sort_key <= earlier : sort_key < earlier;
}

void Candidates::Choose(const OpenWindows::Part& part) {
  if (keeps_one_) {
    RowIndex best = part.rows.front();
    for (const RowIndex row : part.rows.subspan(1)) {
      if (Beats(sort_keys_[row], sort_keys_[best])) best = row;
    }
    const auto stored = rows_.Get(part.map, BeginSubkey(part));
    if (!stored || Beats(sort_keys_[best], stored->note)) chosen_.push_back(best);
    return;
  }

  const Partition partition = Load(part);
  const auto begin = std::ssize(chosen_);
  for (const RowIndex row : part.rows) {
    if (partition.cut.empty() || Beats(sort_keys_[row], partition.cut)) chosen_.push_back(row);
  }
  if (std::ssize(chosen_) - begin <= plan_.last_rank()) return;
  std::sort(chosen_.begin() + begin, chosen_.end(), [&](RowIndex a, RowIndex b) {
    const int order = sort_keys_[a].compare(sort_keys_[b]);
    return order != 0 ? order < 0 : plan_.last_wins_ties() ? a > b : a < b;
  });
  ranks_.Reset();
  auto row = chosen_.begin() + begin;
  while (row != chosen_.end() && ranks_.Next(sort_keys_[*row]) <= plan_.last_rank()) ++row;
  chosen_.erase(row, chosen_.end());
}

void Candidates::Store(const OpenWindows::Part& part, size_t begin, size_t end) {
  if (keeps_one_) {
    return rows_.Put(part.map, BeginSubkey(part), packed_[begin], sort_keys_[chosen_[begin]]);
  }
  for (size_t i = begin; i < end; ++i) {
    const int64_t arrival = part.first_arrival + chosen_[i];
    BeginSubkey(part) += sort_keys_[chosen_[i]];
    AppendKeyInteger(plan_.last_wins_ties() ? -arrival : arrival, subkey_);
    rows_.Put(part.map, subkey_, packed_[i], sort_keys_[chosen_[i]]);
  }
  Partition partition = Load(part);
  partition.rows += static_cast<int64_t>(end - begin);
  if (partition.rows / 2 >= std::max(partition.rows_after_cut, plan_.last_rank())) {
    Cut(part, partition);
  }
  Save(part, partition);
}

void Candidates::Cut(const OpenWindows::Part& part, Partition& partition) {
  ranks_.Reset();
  std::string last_kept;
  int64_t kept = 0;
  // One more shows where the partition ends, without a second read.
  RowStore::Cursor row(rows_, part.map, BeginSubkey(part), partition.rows + 1);
  for (; row.Valid() && row.subkey().starts_with(subkey_); row.Next()) {
    if (ranks_.Next(row.note()) <= plan_.last_rank()) {
      last_kept = row.note();
      ++kept;
    } else {
      rows_.table().Erase(part.map, row.subkey());
    }
  }
  if (kept < partition.rows) partition.cut = std::move(last_kept);
  partition.rows = partition.rows_after_cut = kept;
}

Candidates::Partition Candidates::Load(const OpenWindows::Part& part) {
  auto stored = partitions_.Get(part.map, part.key);
  if (!stored) return {};
  return {UnpackSigned(*stored), UnpackSigned(*stored), std::string(*stored)};
}

void Candidates::Save(const OpenWindows::Part& part, const Partition& partition) {
  std::string value;
  PackSigned(partition.rows, value);
  PackSigned(partition.rows_after_cut, value);
  partitions_.Put(part.map, part.key, value += partition.cut);
}

std::string& Candidates::BeginSubkey(const OpenWindows::Part& part) {
  subkey_.clear();
  PackString(part.key, subkey_);
  return subkey_;
}

}  // namespace weir
