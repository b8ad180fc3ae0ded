#include "common/aggregates/collected.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "common/data/key_encoding.h"
#include "common/data/packing.h"

namespace weir {
namespace {

// Numbers rows as they arrive, by the nanoseconds of the wall clock. So the numbers also ascend
// across restarts, with no state of their own. Returns the first of `rows` new ones.
int64_t TakeArrivals(size_t rows) {
  static std::atomic<int64_t> next = 0;
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  int64_t seen = next.load();
  while (!next.compare_exchange_weak(seen, std::max(seen, now) + static_cast<int64_t>(rows))) {
  }
  return std::max(seen, now);
}

struct Entry {
  std::string_view value;  // Encoded as a key.
  int64_t count = 0;       // Negative for a retraction.
  int64_t arrival = 0;     // Zero where order does not count.
};

using Entries = std::vector<Entry>;

// Entries, packed end to end, so that loading and storing a group allocates nothing for each.
class Log {
 public:
  const std::string& bytes() const { return bytes_; }
  int64_t last_arrival() const { return last_arrival_; }

  void Add(const Entry& entry) {
    PackString(entry.value, bytes_);
    PackSigned(entry.count, bytes_);
    PackSigned(entry.arrival - std::exchange(last_arrival_, entry.arrival), bytes_);
  }

  void Clear() {
    bytes_.clear();
    last_arrival_ = 0;
  }

  static void Read(std::string_view bytes, Entries& entries) {
    entries.clear();
    for (int64_t arrival = 0; !bytes.empty();) {
      entries.push_back({UnpackString(bytes), UnpackSigned(bytes), arrival += UnpackSigned(bytes)});
    }
  }

 private:
  std::string bytes_;
  int64_t last_arrival_ = 0;
};

// Cheap for the usual case: a long sorted part, and then a few more.
template <typename Less>
void SortTail(Entries& entries, Less less) {
  const auto tail = std::is_sorted_until(entries.begin(), entries.end(), less);
  std::stable_sort(tail, entries.end(), less);
  std::inplace_merge(entries.begin(), tail, entries.end(), less);
}

void DropZeroCounts(Entries& entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.count == 0; });
}

void AddUpEqualValues(Entries& entries) {
  SortTail(entries, [](const Entry& a, const Entry& b) { return a.value < b.value; });
  for (size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].value != entries[i - 1].value) continue;
    entries[i].count += std::exchange(entries[i - 1].count, 0);
  }
  DropZeroCounts(entries);
}

void DropRepeats(Entries& entries) {
  absl::flat_hash_set<std::string_view> seen;
  for (Entry& entry : entries) entry.count = seen.insert(entry.value).second ? 1 : 0;
  DropZeroCounts(entries);
}

// A retraction takes the oldest of its value with it, as in Flink. With `newest`, a value keeps its
// first place until all of it is gone. A retraction without a row waits for one.
void CancelRetractions(Entries& entries, bool newest) {
  struct Open {
    std::vector<Entry*> entries;  // Of one sign, from `first` on.
    size_t first = 0;
  };
  absl::flat_hash_map<std::string_view, Open> retracted;
  for (const Entry& entry : entries) {
    if (entry.count < 0) retracted.try_emplace(entry.value);
  }
  if (retracted.empty()) return;
  for (Entry& entry : entries) {
    const auto found = retracted.find(entry.value);
    if (found == retracted.end()) continue;
    auto& [open, first] = found->second;
    if (first == open.size() || open.back()->count == entry.count) {
      open.push_back(&entry);
      continue;
    }
    entry.count = (newest ? open.back() : open[first++])->count = 0;
    if (newest) open.pop_back();
  }
  DropZeroCounts(entries);
}

// A packed state is whether it has been merged, the constant and the log. This is a stored format.
class Collector final : public Accumulators {
 public:
  Collector(const AggregateSetup& setup, Keep keep, Summarize summarize)
      : arguments_(setup.arguments.begin(), setup.arguments.end()),
        result_(setup.result),
        retracts_(setup.retracts),
        distinct_(setup.distinct),
        keep_(keep != Keep::kCounts && (retracts_ || distinct_) ? Keep::kAll : keep),
        summarize_(summarize) {}

  void Resize(size_t groups) override { states_.resize(groups); }
  void Clear(GroupIndex group) override { states_[group] = {}; }

  void Add(std::span<const GroupIndex> groups, const Batch& arguments) override {
    encoder_.Encode(arguments, std::array<uint32_t, 1>{0});
    const int64_t first_arrival = keep_ == Keep::kCounts ? 0 : TakeArrivals(groups.size());
    for (RowIndex row = 0; row < groups.size(); ++row) {
      const auto is_null = [&](const ColumnPtr& column) { return column->IsNull(row); };
      if (std::ranges::any_of(arguments.columns, is_null)) continue;
      const int64_t times =
          arguments_.size() > 2 ? arguments.columns[2]->Values<int64_t>()[row] : 1;
      if (times <= 0) continue;
      if (arguments_.size() > 1 && constant_.empty()) NoteConstant(arguments, row);
      AddEntry(states_[groups[row]],
               {encoder_[row], IsRetraction(arguments.KindOf(row)) ? -times : times,
                keep_ == Keep::kCounts ? 0 : first_arrival + row});
    }
  }

  void Pack(GroupIndex first, std::span<std::string> packed) const override {
    Entries entries;
    Log log;
    for (size_t i = 0; i < packed.size(); ++i) {
      const State& state = states_[first + i];
      Settle(state, state.merged, entries);
      log.Clear();
      for (const Entry& entry : entries) log.Add(entry);
      PackNested(packed[i], [&] {
        if (entries.empty()) return;
        PackUnsigned<uint32_t>(state.merged, packed[i]);
        PackString(constant_, packed[i]);
        packed[i] += log.bytes();
      });
    }
  }

  void Merge(std::span<const GroupIndex> groups, std::span<std::string_view> packed) override {
    const int64_t now = TakeArrivals(0);
    for (size_t i = 0; i < groups.size(); ++i) {
      State& state = states_[groups[i]];
      state.merged = true;
      std::string_view bytes = UnpackString(packed[i]);
      if (bytes.empty()) continue;
      const bool is_new = UnpackUnsigned(bytes) == 0;
      constant_ = UnpackString(bytes);
      Log::Read(bytes, entries_);
      // New rows follow the stored ones also where the clock has gone back since.
      const bool clock_is_behind = is_new && state.log.last_arrival() > now;
      for (Entry& entry : entries_) {
        if (clock_is_behind) entry.arrival = std::max(entry.arrival, state.log.last_arrival() + 1);
        state.log.Add(entry);
      }
    }
  }

  ColumnPtr Results() const override {
    Collected collected;
    std::vector<std::string_view> values;
    Entries entries;
    for (const State& state : states_) {
      Settle(state, true, entries);
      std::erase_if(entries, [](const Entry& entry) { return entry.count < 0; });
      if (distinct_ && retracts_ && keep_ == Keep::kAll) DropRepeats(entries);
      collected.groups.push_back(
          {static_cast<RowIndex>(values.size()), static_cast<RowIndex>(entries.size())});
      for (const Entry& entry : entries) {
        values.push_back(entry.value);
        collected.counts.push_back(entry.count);
      }
    }
    collected.values = DecodeKeyColumn(arguments_[0], values);
    if (std::string_view constant = constant_; !constant.empty()) {
      collected.constant = DecodeKeyColumn(arguments_[1], {&constant, 1});
    }
    return summarize_(collected, result_);
  }

 private:
  struct State {
    Log log;
    size_t settled_bytes = 0;
    // Until then it is a partial, whose retractions may be meant for rows that it does not hold.
    bool merged = false;
  };

  void NoteConstant(const Batch& arguments, RowIndex row) {
    KeyEncoder encoder;
    encoder.Encode(Slice(arguments, row, row + 1), std::array<uint32_t, 1>{1});
    constant_ = encoder[0];
  }

  void AddEntry(State& state, const Entry& entry) {
    constexpr size_t kSlackBytes = 1024;
    if (keep_ == Keep::kFirst && !state.log.bytes().empty()) return;
    if (keep_ == Keep::kLast) state.log.Clear();
    state.log.Add(entry);
    const bool may_shrink = keep_ == Keep::kCounts || (distinct_ && !retracts_);
    if (!may_shrink || state.log.bytes().size() < 2 * state.settled_bytes + kSlackBytes) return;
    Settle(state, false, entries_);
    Log settled;
    for (const Entry& kept : entries_) settled.Add(kept);
    state.settled_bytes = settled.bytes().size();
    state.log = std::move(settled);
  }

  // The fewest entries that say the same, in order. They point into the state.
  void Settle(const State& state, bool cancel, Entries& entries) const {
    Log::Read(state.log.bytes(), entries);
    if (entries.size() < 2) return;
    if (keep_ == Keep::kCounts) return AddUpEqualValues(entries);
    SortTail(entries, [](const Entry& a, const Entry& b) { return a.arrival < b.arrival; });
    if (keep_ == Keep::kLast) entries.front() = entries.back();
    if (keep_ != Keep::kAll) entries.resize(1);
    if (retracts_ && cancel) CancelRetractions(entries, distinct_);
    if (distinct_ && !retracts_) DropRepeats(entries);
  }

  const std::vector<Type> arguments_;
  const Type result_;
  const bool retracts_;
  const bool distinct_;
  const Keep keep_;
  const Summarize summarize_;
  std::vector<State> states_;
  std::string constant_;  // Encoded as a key; empty until a row or a state has brought it.
  KeyEncoder encoder_;
  Entries entries_;
};

}  // namespace

std::unique_ptr<Accumulators> Collect(const AggregateSetup& setup, Keep keep, Summarize summarize) {
  return std::make_unique<Collector>(setup, keep, summarize);
}

}  // namespace weir
