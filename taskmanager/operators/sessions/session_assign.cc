#include <numeric>

#include "taskmanager/operators/plan_nodes.h"
#include "taskmanager/operators/rows/row_store.h"
#include "taskmanager/operators/sessions/arrivals.h"
#include "taskmanager/operators/sessions/operators.h"
#include "taskmanager/operators/sessions/session_operator.h"
#include "taskmanager/operators/window_columns.h"

namespace weir {
namespace {

// Keeps the rows themselves, in the order of their arrival, and emits them with their bounds.
class SessionRows final : public SessionContents {
 public:
  SessionRows(const proto::Plan& plan, const OperatorContext& context)
      : output_(FromProto(NodeOf(plan, context).output())),
        time_(NodeOf(plan, context).window_assign().window().time_base(), *context.settings),
        state_(*context.state),
        rows_(state_, "rows", {state_.stored_parts(), state_.parts()}),
        arrivals_(state_, "arrivals"),
        buffer_(InputShape(plan, context).schema) {}

  void Add(const Batch& rows, std::span<const Stretch> stretches) override {
    packed_.Pack(rows);
    std::string subkey;
    for (const Stretch& stretch : stretches) {
      subkey.clear();
      AppendKeyInteger(arrivals_.Next(stretch.key.group()), subkey);
      indexes_.resize(stretch.rows.size);
      std::iota(indexes_.begin(), indexes_.end(), stretch.rows.begin);
      rows_.PutAll(stretch.key, subkey, packed_, indexes_);
    }
  }

  void Move(const StateKey& from, const StateKey& into) override {
    for (MapTable::Cursor entry(rows_.table(), from); entry.Valid(); entry.Next()) {
      rows_.table().Put(into, entry.subkey(), entry.value());
      state_.KeepWithinBudget();
    }
    Drop(from);
  }

  void Drop(const StateKey& key) override { rows_.table().Clear(key); }

  void Show(const Showing& showing, Output& out) override {
    for (RowStore::Cursor row(rows_, showing.key); row.Valid(); row.Next()) {
      buffer_.Add(row.row());
      starts_.push_back(showing.session.start);
      ends_.push_back(showing.session.end);
      if (buffer_.full()) Flush(out);
    }
  }

  void Flush(Output& out) override {
    if (ends_.empty()) return;
    Batch batch = buffer_.Take();
    AppendWindowColumns(time_, starts_, ends_, output_, batch);
    starts_.clear();
    ends_.clear();
    out.Emit(batch);
  }

 private:
  const Schema output_;
  WindowTime time_;
  OperatorState& state_;
  RowStore rows_;
  Arrivals arrivals_;
  RowPacker packed_;
  std::vector<RowIndex> indexes_;

  // Not yet emitted.
  RowBuffer buffer_;
  std::vector<EventTime> starts_;
  std::vector<EventTime> ends_;
};

}  // namespace

std::unique_ptr<Operator> MakeSessionAssign(const proto::Plan& plan,
                                            const OperatorContext& context) {
  const proto::WindowAssign& assign = NodeOf(plan, context).window_assign();
  const bool input_updates = InputShape(plan, context).updates;
  if (input_updates && assign.window().time_base() == proto::PROCESSING) {
    throw NotImplemented("a SESSION of processing time over updates, without an aggregation,");
  }
  return MakeSessionOperator(
      {.window = assign.window(),
       .partition_keys = {assign.partition_keys().begin(), assign.partition_keys().end()},
       .time_column = assign.time_column(),
       .replays = input_updates},
      std::make_unique<SessionRows>(plan, context), plan, context);
}

}  // namespace weir
