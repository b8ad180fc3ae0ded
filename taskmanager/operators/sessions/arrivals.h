#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/data/packing.h"
#include "taskmanager/state/operator_state.h"
#include "taskmanager/state/row_table.h"

namespace weir {

// Numbers what arrives in each key group, across restores and rescales.
class Arrivals {
 public:
  Arrivals(OperatorState& state, std::string_view name) : counts_(state.OpenRows(name)) {}

  int64_t Next(KeyGroup group) {
    const auto key = StateKey::InGroup(group, {});
    auto stored = counts_.Get(key);
    const int64_t number = stored ? UnpackSigned(*stored) : 0;
    std::string next;
    PackSigned(number + 1, next);
    counts_.Put(key, next);
    return number;
  }

 private:
  RowTable& counts_;
};

}  // namespace weir
