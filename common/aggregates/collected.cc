#include "common/aggregates/collected.h"

#include <absl/container/flat_hash_set.h>

#include <array>

#include "common/data/key_encoding.h"
#include "common/data/packing.h"

namespace weir {
namespace {

// Holds values only until their result is made, so its packed state is empty.
class Collector final : public Accumulators {
 public:
  Collector(const AggregateSetup& setup, Summarize summarize)
      : result_(setup.result),
        ordered_(setup.ordered),
        distinct_(setup.distinct),
        summarize_(summarize),
        parts_(1) {
    for (const Type& type : setup.arguments)
      parts_[0].columns.push_back(Column::MakeNulls(type, 0));
  }

  void Resize(size_t groups) override {
    collected_.groups.resize(groups);
    if (groups > 0) return;
    collected_.counts.clear();
    parts_.resize(1);
  }

  void Clear(GroupIndex group) override { collected_.groups[group] = {}; }

  void Add(std::span<const GroupIndex> groups, const Batch& arguments) override {
    const auto counts = arguments.columns.back()->Values<int64_t>();
    for (size_t row = 0; row < groups.size(); ++row) {
      ListRef& values = collected_.groups[groups[row]];
      if (values.size++ == 0) values.begin = collected_.counts.size();
      collected_.counts.push_back(distinct_ ? 1 : counts[row]);
      WEIR_CHECK(values.end() == collected_.counts.size());
    }
    const auto& columns = arguments.columns;
    parts_.push_back({groups.size(), {columns.begin() + (ordered_ ? 1 : 0), columns.end() - 1}});
  }

  void Pack(GroupIndex /*first*/, std::span<std::string> packed) const override {
    for (std::string& bytes : packed) PackString("", bytes);
  }

  void Merge(std::span<const GroupIndex> /*groups*/, std::span<std::string_view> packed) override {
    for (std::string_view& bytes : packed) UnpackString(bytes);
  }

  ColumnPtr Results() const override {
    Collected collected = collected_;
    Batch values = Concatenate(parts_);
    if (ordered_ && distinct_) values = Take(values, FirstOfEach(values, collected.groups));
    collected.arguments = std::move(values.columns);
    return summarize_(collected, result_);
  }

 private:
  // The rows that bring a new value to their group. Points `groups` at these.
  static std::vector<RowIndex> FirstOfEach(const Batch& values, std::span<ListRef> groups) {
    KeyEncoder keys;
    keys.Encode(values, std::array<uint32_t, 1>{0});
    absl::flat_hash_set<std::string_view> seen;
    std::vector<RowIndex> rows;
    for (ListRef& group : groups) {
      if (group.size == 0) continue;
      seen.clear();
      const auto begin = static_cast<RowIndex>(rows.size());
      for (RowIndex i = group.begin; i < group.end(); ++i) {
        if (seen.insert(keys[i]).second) rows.push_back(i);
      }
      group = {begin, static_cast<RowIndex>(seen.size())};
    }
    return rows;
  }

  const Type result_;
  const bool ordered_;
  const bool distinct_;
  const Summarize summarize_;
  Collected collected_;       // But for its arguments.
  std::vector<Batch> parts_;  // Of the arguments. The first has no rows.
};

}  // namespace

std::unique_ptr<Accumulators> Collect(const AggregateSetup& setup, Summarize summarize) {
  return std::make_unique<Collector>(setup, summarize);
}

}  // namespace weir
