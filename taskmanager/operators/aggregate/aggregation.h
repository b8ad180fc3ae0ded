#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/aggregates/aggregate_function.h"
#include "common/data/batch.h"
#include "common/data/string_list.h"
#include "common/windows/window.h"
#include "common/windows/window_time.h"

namespace weir {

namespace proto {
class Aggregation;
}

// proto::Aggregation, resolved for one of its phases.
struct Aggregation {
  // How rows reach a call's accumulators.
  enum class Feed : uint8_t {
    kRows,            // Directly, in the partial phase.
    kDistinctValues,  // The final phase counts each value, and passes on its coming and going.
    kLeastValue,      // The final phase counts each value, and passes on the first in order.
    kGreatestValue,   // The same, with the values' bytes inverted so that the greatest is first.
    kAllValues,       // The final phase counts each value, and passes all on for each result.
    kCounts,          // The spread phase has the values, and says how many came or went.
  };

  static Feed FeedOf(const AggregateFunction& function, bool distinct, bool input_updates);

  struct Call {
    // What its accumulators read of the aggregation's input: if it is ordered, new numbers for the
    // rows, and then its arguments.
    Batch ColumnsOf(const Batch& input) const;

    const AggregateFunction* function = nullptr;
    std::vector<uint32_t> arguments;
    std::vector<Type> argument_types;
    bool distinct = false;
    bool spread = false;
    Feed feed = Feed::kRows;
    std::string text;
    // Bit i says that the values of the call i places on are folded together with this one's, as
    // those of COUNT(DISTINCT x) under several FILTERs are. 0 if an earlier call has its bit.
    uint64_t sharers = 1;
  };

  struct Firing {
    std::optional<Duration> early_delay;
    std::optional<Duration> late_delay;
    Duration allowed_lateness{0};
  };

  // As the final phase sees it.
  explicit Aggregation(const proto::Aggregation& plan);
  // As the phases before it do: if calls are spread, they are fed by values, and the bucket is the
  // last key.
  static Aggregation BeforeFinal(const proto::Aggregation& plan);

  // The key columns, a row per encoded key.
  Batch DecodeKeys(const StringList& encoded) const;

  // Whether a row stands for one of the query's, and is not a further copy that Expand made.
  bool IsOriginal(const Batch& input, size_t row) const {
    return !copy_column || input.columns[*copy_column]->Values<int64_t>()[row] == 0;
  }

  Duration allowed_lateness() const { return firing ? firing->allowed_lateness : Duration(0); }

  std::vector<uint32_t> keys;
  std::vector<Type> key_types;
  std::vector<Call> calls;
  std::vector<uint32_t> value_calls;  // Those whose values this phase counts.
  bool spread = false;                // Whether any call is.
  bool input_updates = false;
  std::optional<uint32_t> copy_column;

  std::optional<Windows> windows;  // Nothing for sessions too.
  proto::TimeBase time_base{};
  uint32_t time_column = 0;
  bool by_clock = false;  // The clock places rows, in the final phase, and closes windows.
  std::optional<Firing> firing;
};

}  // namespace weir
