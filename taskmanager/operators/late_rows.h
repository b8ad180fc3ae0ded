#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// Where an operator reports the rows that it drops for being late. They are counted and, if the
// plan reads the node's late rows, emitted as lines of JSON.
class LateRows {
 public:
  struct Row {
    RowIndex index = 0;
    EventTime watermark;  // That the row was judged by, as OnWatermark gave it.
  };

  LateRows(const proto::Plan& plan, const OperatorContext& context);

  // Takes rows of a batch of the given input. Like Output::Emit, it ends the life of views.
  void Report(size_t input, const Batch& batch, std::span<const Row> rows, Output& out) const;

 private:
  std::atomic<uint64_t>& count_;
  bool kept_ = false;
  std::string operator_name_;
  std::vector<Schema> inputs_;
};

}  // namespace weir
