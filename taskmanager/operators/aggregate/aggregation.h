#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/aggregates/aggregate_function.h"
#include "common/data/key_encoding.h"
#include "common/data/packing.h"
#include "common/data/string_list.h"
#include "common/windows/window.h"

namespace weir {

namespace proto {
class Aggregation;
}

// proto::Aggregation, resolved. Both phases build the same one.
struct Aggregation {
  // How rows reach a call's accumulators.
  enum class Feed : uint8_t {
    kRows,            // Directly, in the partial phase.
    kDistinctValues,  // The final phase counts each value, and passes on its coming and going.
    kLeastValue,      // The final phase counts each value, and passes on the first in order.
    kGreatestValue,   // The same, with the values' bytes inverted so that the greatest is first.
  };

  struct Call {
    const AggregateFunction* function = nullptr;
    std::vector<uint32_t> arguments;
    std::vector<Type> argument_types;
    bool distinct = false;
    Feed feed = Feed::kRows;
    std::string text;
  };

  explicit Aggregation(const proto::Aggregation& plan);

  // The key columns, a row per encoded key.
  Batch DecodeKeys(const StringList& encoded) const;

  std::vector<uint32_t> keys;
  std::vector<Type> key_types;
  std::vector<Call> calls;
  std::vector<uint32_t> value_calls;  // Those that are not fed by rows.
  bool input_updates = false;
  std::optional<Windows> windows;
  uint32_t time_column = 0;
};

// What the partial phase says of one group, in one slice if there are windows. It is packed as the
// slice's end, the state and the values, and is never stored.
struct Partial {
  // How much more often a call saw its arguments, encoded as a key.
  struct Value {
    uint32_t call = 0;
    std::string_view bytes;
    int64_t count = 0;

    void Pack(std::string& packed) const {
      PackUnsigned(call, packed);
      PackString(bytes, packed);
      PackSigned(count, packed);
    }
    static Value Unpack(std::string_view& packed) {
      return {UnpackUnsigned<uint32_t>(packed), UnpackString(packed), UnpackSigned(packed)};
    }
  };

  static Partial Unpack(std::string_view packed) {
    return {EventTime(Duration(UnpackSigned(packed))), UnpackString(packed), packed};
  }

  EventTime slice_end;
  std::string_view state;  // From GroupStates::Pack.
  std::string_view values;
};

// Reads a batch that the partial phase emitted, which must outlive the views.
class PartialBatch {
 public:
  void Read(const Batch& batch);

  std::string_view key(size_t row) const { return keys_[row]; }
  Partial partial(size_t row) const { return Partial::Unpack(partials_[row].view()); }

 private:
  KeyEncoder keys_;
  std::span<const StringRef> partials_;
};

// Reverses the order of encoded values. It is its own inverse.
inline void InvertBytes(std::string_view bytes, std::string& inverted) {
  inverted = bytes;
  for (char& byte : inverted) byte = static_cast<char>(~byte);
}

}  // namespace weir
