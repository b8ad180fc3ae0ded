#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "taskmanager/operators/aggregate/aggregation.h"
#include "taskmanager/operators/sessions/session_contents.h"

namespace weir {

namespace proto {
class Plan;
class Window;
}  // namespace proto

struct SessionSpec {
  const proto::Window& window;
  std::vector<uint32_t> partition_keys;
  uint32_t time_column = 0;
  bool replays = false;  // The input has retractions, and `contents` are to see none.
  std::optional<uint32_t> copy_column;
  Aggregation::Firing firing;
};

// Forms the sessions of each partition, hands their rows to `contents`, and has each shown when it
// closes and whenever `firing` asks for it.
std::unique_ptr<Operator> MakeSessionOperator(SessionSpec spec,
                                              std::unique_ptr<SessionContents> contents,
                                              const proto::Plan& plan,
                                              const OperatorContext& context);

}  // namespace weir
