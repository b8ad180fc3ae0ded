#include "tests/unit/taskmanager/operators/aggregate/pipeline.h"

#include <algorithm>

#include "common/data/key_encoding.h"
#include "taskmanager/operators/aggregate/operators.h"
#include "tests/support/batches.h"

namespace weir::testing {

proto::Aggregation PlanOf(const std::vector<std::string>& calls, const Type& type) {
  proto::Aggregation plan;
  *plan.mutable_input() = ToProto({{"key", Type(TypeId::kBigInt)},
                                   {"value", type},
                                   {"time", Type::Timestamp(3)},
                                   {"bucket", Type(TypeId::kInt)}});
  plan.add_keys(0);
  plan.set_time_column(2);
  for (const std::string& text : calls) {
    proto::AggregateCall& call = *plan.add_calls();
    call.set_text(text);
    call.set_function(text.substr(0, text.find(' ')));
    call.set_distinct(text.ends_with("DISTINCT"));
    call.add_arguments(1);
  }
  return plan;
}

// The subtasks of one node, and the output that they share.
class Pipeline::Phase final : public Output {
 public:
  Phase(Pipeline& pipeline, uint32_t node, const proto::OperatorRestore& restore,
        uint32_t parallelism)
      : pipeline_(pipeline), id_(node), node_(pipeline.plan_.nodes(static_cast<int>(node))) {
    for (uint32_t i = 0; i < (node_.has_state() ? parallelism : 1); ++i) {
      Subtask& subtask = *subtasks_.emplace_back(std::make_unique<Subtask>());
      subtask.context = {.node = node,
                         .settings = &pipeline.settings_,
                         .clock = &pipeline.clock_,
                         .late_rows = &pipeline.late_rows_};
      if (node_.has_state()) {
        subtask.task = pipeline.bench_.MakeTask(i, parallelism);
        subtask.context.state = &subtask.task->AddOperator(0, node_.state(), restore);
      }
      subtask.op = MakeAggregate(pipeline.plan_, subtask.context);
    }
  }

  template <typename Event>
  void Tell(Event event) {
    for (const auto& subtask : subtasks_) event(*subtask->op, *this);
  }

  void Accept(const Batch& batch) {
    const auto& keys = node_.inputs(0).keys();
    KeyEncoder encoder;
    encoder.Encode(batch, {keys.data(), keys.data() + keys.size()});
    std::vector<std::vector<RowIndex>> rows(subtasks_.size());
    for (RowIndex row = 0; row < batch.size; ++row) {
      const KeyGroup group = KeyGroupOf(HashKey(encoder[row]), StateBench::kKeyGroups);
      rows[SubtaskOf(group, StateBench::kKeyGroups, rows.size())].push_back(row);
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!rows[i].empty()) subtasks_[i]->op->OnBatch(0, Take(batch, rows[i]), *this);
    }
  }

  void Emit(const Batch& batch) override {
    if (!node_.has_final_aggregate()) return pipeline_.phases_[id_]->Accept(batch);
    std::ranges::move(RowsOf(batch), std::back_inserter(pipeline_.rows_));
  }

  void EmitLate(const Batch& lines) override {
    std::ranges::move(RowsOf(lines), std::back_inserter(pipeline_.late_lines_));
  }

  proto::OperatorRestore Checkpoint() {
    Tell([](Operator& op, Output& out) { op.OnBarrier(1, out); });
    if (!node_.has_state()) return {};
    std::vector<TaskState*> tasks;
    for (const auto& subtask : subtasks_) tasks.push_back(subtask->task.get());
    proto::OperatorRestore restore = pipeline_.bench_.Checkpoint(tasks);
    *restore.mutable_stored_identity() = node_.state();
    return restore;
  }

 private:
  struct Subtask {
    std::unique_ptr<TaskState> task;
    OperatorContext context;
    std::unique_ptr<Operator> op;
  };

  Pipeline& pipeline_;
  const uint32_t id_;  // Node 0 is the input, so this is also the index of the next phase.
  const proto::Node& node_;
  std::vector<std::unique_ptr<Subtask>> subtasks_;
};

Pipeline::Pipeline(proto::Aggregation aggregation, const Options& options)
    : reads_rows_(options.reads_rows), bench_(options.memory) {
  settings_.Set("table.local-time-zone", options.zone);
  Plan(aggregation);
  Start(std::vector<proto::OperatorRestore>(plan_.nodes_size()), 1);
}

Pipeline::~Pipeline() = default;

void Pipeline::Plan(const proto::Aggregation& aggregation) {
  plan_.Clear();
  *plan_.add_nodes()->mutable_output() = aggregation.input();
  const auto add = [&](std::vector<uint32_t> keys) -> proto::Node& {
    proto::Node& node = *plan_.add_nodes();
    node.set_name("Aggregate");
    node.add_inputs()->set_node(plan_.nodes_size() - 2);
    node.mutable_inputs(0)->mutable_keys()->Assign(keys.begin(), keys.end());
    node.set_keeps_late_rows(reads_rows_);
    if (keys.empty()) return node;
    for (const auto& call : aggregation.calls()) node.mutable_state()->add_parts(call.text());
    return node;
  };
  const bool spread = std::ranges::any_of(aggregation.calls(), &proto::AggregateCall::spread);
  if (!reads_rows_) *add({}).mutable_partial_aggregate()->mutable_aggregation() = aggregation;
  if (spread) {
    proto::SpreadDistinct& op = *add({0, reads_rows_ ? 3U : 1U}).mutable_spread_distinct();
    *op.mutable_aggregation() = aggregation;
    op.set_reads_rows(reads_rows_);
  }
  proto::Node& node = add({0});
  *node.mutable_final_aggregate()->mutable_aggregation() = aggregation;
  node.mutable_final_aggregate()->set_reads_rows(reads_rows_ && !spread);
  *node.mutable_output() = ToProto(Schema(3, {"", Type::Timestamp(3)}));
}

void Pipeline::Start(const std::vector<proto::OperatorRestore>& restores, uint32_t parallelism) {
  for (int node = 1; node < plan_.nodes_size(); ++node) {
    phases_.push_back(std::make_unique<Phase>(*this, node, restores[node - 1], parallelism));
  }
}

void Pipeline::Add(const Batch& batch) {
  phases_.front()->Accept(batch);
  phases_.front()->Tell([](Operator& op, Output& out) { op.OnInputDry(out); });
}

void Pipeline::Watermark(EventTime watermark, bool final_lags) {
  const bool spread = plan_.nodes(plan_.nodes_size() - 2).has_spread_distinct();
  for (const auto& phase : phases_) {
    if (spread && final_lags && phase == phases_.back()) return;
    phase->Tell([&](Operator& op, Output& out) { op.OnWatermark(watermark, out); });
  }
}

void Pipeline::Sleep(Duration time) {
  clock_.Advance(time);
  for (const auto& phase : phases_) {
    phase->Tell([&](Operator& op, Output& out) {
      if (op.WakeUpTime() <= std::chrono::floor<Duration>(clock_.WallTime())) op.OnWakeUp(out);
    });
  }
}

void Pipeline::EndInput() {
  for (const auto& phase : phases_) {
    phase->Tell([](Operator& op, Output& out) {
      op.OnWatermark(kEndOfTime, out);
      op.OnEndOfInput(out);
    });
  }
}

void Pipeline::CheckpointAndRestore(uint32_t parallelism, const proto::Aggregation* edited) {
  std::vector<proto::OperatorRestore> restores;
  for (const auto& phase : phases_) restores.push_back(phase->Checkpoint());
  phases_.clear();
  if (edited != nullptr) Plan(*edited);
  Start(restores, parallelism);
}

}  // namespace weir::testing
