#include "taskmanager/operators/sink.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "common/connectors/table_scan.h"
#include "taskmanager/state/operator_state.h"

namespace weir {
namespace {

WriterContext WriterContextOf(const OperatorContext& context) {
  return {.job_id = context.job_id,
          .epoch = context.epoch,
          .node = context.node,
          .subtask = context.subtask,
          .parallelism = context.parallelism,
          .notify = context.notify,
          .cancelled = context.cancelled};
}

class SinkOperator final : public Operator {
 public:
  SinkOperator(TableSpec table, const OperatorContext& context)
      : table_(std::move(table)),
        sink_(MakeSink(table_)),
        writer_(sink_->Open(WriterContextOf(context))),
        state_(*context.state) {
    for (const std::string& item : state_.items()) writer_->Commit(item);
    StorePending();
  }

  void OnBatch(size_t /*input*/, const Batch& batch, Output& /*out*/) override {
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      if (!table_.columns[i].type.nullable()) RefuseNulls(table_.columns[i], *batch.columns[i]);
    }
    writer_->Write(batch);
  }

  void OnInputDry(Output& /*out*/) override { writer_->Flush(); }
  void OnEndOfInput(Output& /*out*/) override { writer_->Flush(); }

  void OnBarrier(CheckpointId id, Output& /*out*/) override {
    if (!first_barrier_) first_barrier_ = id;
    writer_->Flush();
    for (std::string& item : writer_->PrepareCommit()) pending_.push_back({id, std::move(item)});
    StorePending();
  }

  void OnCheckpointComplete(CheckpointId id) override {
    for (; !pending_.empty() && pending_.front().checkpoint <= id; pending_.pop_front()) {
      writer_->Commit(pending_.front().item);
    }
    // Only a checkpoint of this attempt proves that all subtasks have committed what they restored.
    if (first_barrier_ && id >= *first_barrier_ && !discarded_) {
      writer_->DiscardAbandoned();
      discarded_ = true;
    }
  }

 private:
  struct Prepared {
    CheckpointId checkpoint;
    std::string item;
  };

  void RefuseNulls(const Field& field, const Column& column) const {
    const auto nulls = column.nulls();
    if (std::find(nulls.begin(), nulls.end(), 1) == nulls.end()) return;
    throw Invalid(
        "column '{}' of table '{}' is NOT NULL, but a row has NULL there; filter such rows out, or "
        "give them a value with COALESCE",
        field.name, table_.name);
  }

  void StorePending() {
    std::vector<std::string> items;
    for (const Prepared& prepared : pending_) items.push_back(prepared.item);
    state_.SetItems(std::move(items));
  }

  const TableSpec table_;
  const std::unique_ptr<Sink> sink_;
  const std::unique_ptr<SinkWriter> writer_;
  OperatorState& state_;
  std::deque<Prepared> pending_;
  std::optional<CheckpointId> first_barrier_;
  bool discarded_ = false;
};

}  // namespace

std::unique_ptr<Operator> MakeSinkOperator(const proto::Node& node,
                                           const OperatorContext& context) {
  return std::make_unique<SinkOperator>(FromProto(node.sink().table()), context);
}

}  // namespace weir
