#include "taskmanager/operators/joins/window_join.h"

#include <algorithm>

#include "taskmanager/operators/joins/merge_join.h"
#include "taskmanager/operators/plan_nodes.h"
#include "taskmanager/operators/rows/open_windows.h"

namespace weir {
namespace {

constexpr std::array<std::string_view, 2> kSideNames = {"left", "right"};

// The parts of a join's identity begin with their side.
std::vector<std::string> PartsOf(size_t side, std::span<const std::string> parts) {
  std::vector<std::string> own;
  std::ranges::copy_if(parts, std::back_inserter(own),
                       [&](const std::string& part) { return part.starts_with(kSideNames[side]); });
  return own;
}

struct Side {
  Side(size_t side, const proto::Plan& plan, const OperatorContext& context)
      : input(plan, context, static_cast<int>(side)),
        rows(
            *context.state, kSideNames[side],
            {PartsOf(side, context.state->stored_parts()), PartsOf(side, context.state->parts())}) {
    const proto::WindowJoin& join = NodeOf(plan, context).window_join();
    end_column = side == kLeft ? join.left_window_end() : join.right_window_end();
    for (const proto::WindowJoin::Key& key : join.keys()) {
      keys.push_back(side == kLeft ? key.left() : key.right());
      if (!key.null_safe()) strict_keys.push_back(keys.back());
    }
  }

  const InputShape input;
  RowStore rows;
  uint32_t end_column = 0;
  std::vector<uint32_t> keys;
  std::vector<uint32_t> strict_keys;  // Those in which NULL matches nothing.
};

// Stores the rows of each side by window and key, and merges the two when the window closes.
class WindowJoin final : public Operator {
 public:
  WindowJoin(const proto::WindowJoin& join, const proto::Plan& plan, const OperatorContext& context)
      : state_(*context.state),
        windows_(join.time_base(), plan, context),
        sides_{Side(kLeft, plan, context), Side(kRight, plan, context)},
        join_(BlockJoin(join, Schemas(),
                        EvaluationContext(TimeZone::Of(*context.settings), *context.clock)),
              Schemas(), {&sides_[kLeft].rows, &sides_[kRight].rows}) {}

  void OnBatch(size_t input, const Batch& batch, Output& out) override {
    state_.Maintain();
    Side& side = sides_[input];
    const auto parts = windows_.Admit(input, batch, side.keys, side.end_column, out);
    packed_.Pack(batch);
    if (side.input.updates) EncodeWholeRows(batch, whole_rows_);
    for (const OpenWindows::Part& part : parts) {
      const bool can_match = std::ranges::none_of(side.strict_keys, [&](uint32_t column) {
        return batch.columns[column]->IsNull(part.rows.front());
      });
      if (!can_match && !join_.EmitsUnmatched(input)) continue;
      // Rows that cannot match get a key that the other side never has.
      subkey_.clear();
      PackNested(subkey_, [&] {
        subkey_ += part.key;
        if (!can_match) subkey_ += kSideNames[input].front();
      });
      Store(side, batch, part);
    }
  }

  void OnWatermark(EventTime watermark, Output& out) override {
    while (const auto window = windows_.PopClosed(watermark)) {
      join_.Join(*window, out);
      for (Side& side : sides_) side.rows.table().Clear(*window);
    }
    join_.Flush(out);
  }

 private:
  std::array<Schema, 2> Schemas() const {
    return {sides_[kLeft].input.schema, sides_[kRight].input.schema};
  }

  // Under the key that is in `subkey_`.
  void Store(Side& side, const Batch& batch, const OpenWindows::Part& part) {
    if (!side.input.updates) {
      AppendKeyInteger(part.first_arrival, subkey_);
      side.rows.PutAll(part.map, subkey_, packed_, part.rows);
      return;
    }
    const size_t key_size = subkey_.size();
    for (const RowIndex row : part.rows) {
      subkey_.resize(key_size);
      side.rows.Count(part.map, subkey_ += whole_rows_[row], batch.KindOf(row), packed_[row]);
    }
  }

  OperatorState& state_;
  OpenWindows windows_;
  std::array<Side, 2> sides_;
  MergeJoin join_;

  // Of the batch in hand.
  RowPacker packed_;
  KeyEncoder whole_rows_;
  std::string subkey_;
};

}  // namespace

std::unique_ptr<Operator> MakeWindowJoin(const proto::Plan& plan, const OperatorContext& context) {
  return std::make_unique<WindowJoin>(NodeOf(plan, context).window_join(), plan, context);
}

}  // namespace weir
