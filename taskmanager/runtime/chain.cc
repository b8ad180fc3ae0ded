#include "taskmanager/runtime/chain.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/base/secrets.h"
#include "common/data/batch_codec.h"
#include "common/rpc/failure.h"
#include "taskmanager/operators/factory.h"
#include "taskmanager/operators/user/watermark_assigner.h"
#include "taskmanager/runtime/hot_keys.h"
#include "taskmanager/state/operator_state.h"

namespace weir {
namespace {

// A sleep does not notice if the wall clock is set meanwhile.
constexpr Duration kLongestSleep = std::chrono::minutes(1);

EventTime WallNow() { return std::chrono::floor<Duration>(SystemClock().WallTime()); }

EventTime Delayed(EventTime watermark, Duration delay) {
  if (watermark == kEndOfTime) return watermark;
  return std::max(watermark, kNoWatermark + delay) - delay;
}

const proto::OperatorRestore& RestoreOf(const proto::Deploy& deploy, uint32_t node,
                                        uint32_t subtask) {
  for (const proto::Deploy::Restore& restore : deploy.restores()) {
    if (restore.node() == node && restore.subtask() == subtask) return restore.state();
  }
  return proto::OperatorRestore::default_instance();
}

}  // namespace

// One operator, and the output that it writes to.
class Chain::Step final : public SourceOutput {
 public:
  struct Consumer {
    Step* step;
    size_t input;
  };

  Step(Chain& chain, OperatorContext operator_context)
      : context(std::move(operator_context)),
        chain_(chain),
        counters_(chain.metrics_.nodes.at(context.node)),
        edges_(chain.outputs_.EdgesOf(context.node)),
        late_edges_(chain.outputs_.EdgesOf(context.node, /*late_rows=*/true)) {}

  void Accept(size_t input, const Batch& batch) {
    counters_.rows_in += batch.size;
    const TimeSheet::Booking booking(chain_.metrics_.time, busy());
    op->OnBatch(input, batch, *this);
  }

  void Emit(const Batch& batch) override {
    if (chain_.environment_.stop.stop_requested()) throw Cancelled();
    if (batch.size == 0) return;
    if (IsSource()) chain_.OnSourceIdleness(false);
    counters_.rows_out += batch.size;
    for (const size_t edge : edges_) chain_.outputs_.Emit(edge, batch);
    for (const auto& [step, input] : consumers) step->Accept(input, batch);
  }

  void EmitLate(const Batch& lines) override {
    for (const size_t edge : late_edges_) chain_.outputs_.Emit(edge, lines);
    for (const auto& [step, input] : late_consumers) step->Accept(input, lines);
  }

  void EmitWatermark(EventTime watermark) override {
    if (watermark > chain_.progress_->watermark) chain_.OnOwnProgress(watermark, /*idle=*/false);
  }

  // A source makes the watermarks, and may be in the middle of a Poll.
  void PassWatermark(EventTime watermark) {
    if (!IsSource()) op->OnWatermark(watermark, *this);
  }

  TimeSheet::Account& busy() { return counters_.busy; }

  proto::Gauges ReadGauges() const {
    proto::Gauges gauges;
    if (context.state != nullptr) gauges.set_state_bytes(context.state->BytesInMemory());
    if (const EventTime awaited = op->AwaitedWatermark(); awaited != kEndOfTime) {
      gauges.set_awaited_watermark_ms(awaited.time_since_epoch().count());
    }
    op->FillGauges(gauges);
    for (const size_t edge : edges_) {
      AddHotKey(chain_.environment_.deploy.plan(), chain_.outputs_.edge(edge), gauges);
    }
    return gauges;
  }

  const OperatorContext context;
  std::unique_ptr<Operator> op;
  std::vector<Consumer> consumers;
  std::vector<Consumer> late_consumers;

 private:
  bool IsSource() const { return op.get() == chain_.source_; }

  Chain& chain_;
  TaskMetrics::Counters& counters_;
  const std::vector<size_t> edges_;
  const std::vector<size_t> late_edges_;
};

Chain::Chain(const Environment& environment, const proto::TaskId& task, Origins origin,
             TaskState& state, TaskOutputs& outputs, TaskMetrics& metrics)
    : environment_(environment), origin_(std::move(origin)), outputs_(outputs), metrics_(metrics) {
  const proto::Plan& plan = environment.deploy.plan();
  for (const uint32_t id : environment.deploy.vertices(task.vertex()).nodes()) {
    const proto::Node& node = plan.nodes(id);
    auto step = std::make_unique<Step>(*this, ContextFor(id, task, state));
    if (node.has_scan()) {
      auto source = MakeSourceOperator(plan, step->context);
      source_ = source.get();
      step->op = std::move(source);
    } else {
      step->op = MakeOperator(plan, step->context);
    }
    if (!steps_.empty()) Connect(*step, node);
    steps_.push_back(std::move(step));
  }
  if (has_source()) OnProgress(FirstProgress());
  assigner_ = dynamic_cast<WatermarkAssigner*>(steps_.front()->op.get());
  if (assigner_ != nullptr) {
    assigner_->PublishTo(
        [this](EventTime watermark, bool idle) { OnOwnProgress(watermark, idle); });
  }
}

Chain::~Chain() = default;

template <typename Visit>
void Chain::ForEachStep(Visit visit) {
  TimeSheet::Booking booking(metrics_.time, steps_.front()->busy());
  for (const auto& step : steps_) {
    booking.MoveTo(step->busy());
    visit(*step);
  }
}

OperatorContext Chain::ContextFor(uint32_t node, const proto::TaskId& task, TaskState& state) {
  const proto::Deploy& deploy = environment_.deploy;
  OperatorContext context;
  context.job_id = environment_.attempt.job_id();
  context.epoch = environment_.attempt.epoch();
  context.node = node;
  context.subtask = task.subtask();
  context.parallelism = deploy.vertices(task.vertex()).parallelism();
  context.settings = &environment_.settings;
  context.clock = &SystemClock();
  context.cancelled = &cancelled_;
  context.late_rows = &metrics_.nodes.at(node).late_rows;
  context.bad_rows = &metrics_.nodes.at(node).bad_rows;
  context.is_saving = &is_saving_;
  if (const proto::Node& planned = deploy.plan().nodes(node); planned.has_state()) {
    context.state =
        &state.AddOperator(node, planned.state(), RestoreOf(deploy, node, task.subtask()));
  }
  context.notify = [this](const std::string& text) {
    proto::WorkerMessage message;
    message.mutable_notice()->set_text(AsUtf8(ConcealValues(text)));
    environment_.Report(std::move(message));
  };
  context.needs_no_input = [this, node] {
    proto::WorkerMessage message;
    message.mutable_input_not_needed()->set_node(node);
    environment_.Report(std::move(message));
  };
  context.send_results = [this](const Batch& batch) { SendResults(batch); };
  return context;
}

void Chain::Connect(Step& step, const proto::Node& node) {
  size_t input = 0;
  for (const proto::Input& from : node.inputs()) {
    const auto producer = std::ranges::find_if(
        steps_, [&](const auto& earlier) { return earlier->context.node == from.node(); });
    WEIR_CHECK(producer != steps_.end());
    (from.late_rows() ? (*producer)->late_consumers : (*producer)->consumers)
        .push_back({&step, input++});
  }
}

void Chain::SendResults(const Batch& batch) const {
  proto::PushResultsRequest request;
  *request.mutable_attempt() = environment_.attempt;
  request.set_batch(EncodeBatch(batch));
  request.set_after_checkpoint(last_barrier_);
  const TimeSheet::Booking booking(metrics_.time, metrics_.time.backpressured);
  environment_.resources.manager->PushResults(request, environment_.stop);
}

// A source with nothing left to read must not pass for idle, even for a moment: a join would stop
// waiting for the windows that the end of this input has yet to fire.
Progress Chain::FirstProgress() {
  if (!source_->IsIdle()) return {kNoWatermark, origin_};
  // It has no split, so this reads nothing.
  const bool exhausted = !environment_.deploy.sources_paused() &&
                         std::holds_alternative<SourceOperator::Ended>(source_->Poll(*steps_[0]));
  return exhausted ? Progress{kEndOfTime, origin_} : Progress{};
}

SourceOperator::PollResult Chain::PollSource() {
  SourceOperator::PollResult result = source_->Poll(*steps_.front());
  if (std::holds_alternative<SourceOperator::More>(result) && source_->IsIdle()) {
    result = source_->Poll(*steps_.front());  // Its last split may just have ended.
  }
  if (!std::holds_alternative<SourceOperator::Ended>(result)) OnSourceIdleness(source_->IsIdle());
  return result;
}

void Chain::OnOwnProgress(EventTime watermark, bool idle) {
  const bool rises = watermark > (progress_ ? progress_->watermark : kNoWatermark);
  if (rises || !idle) OnProgress({watermark, origin_});
  if (idle) OnProgress({watermark, Origins()});
}

void Chain::OnSourceIdleness(bool idle) { OnOwnProgress(progress_->watermark, idle); }

void Chain::OnBatch(size_t input, const Batch& batch) { steps_.front()->Accept(input, batch); }

void Chain::OnInputProgress(const Progress& progress) {
  if (assigner_ == nullptr) return OnProgress(progress);
  assigner_->OnInputProgress(progress.watermark, progress.idle());
}

void Chain::OnProgress(const Progress& progress) {
  const std::optional<Progress> before = std::exchange(progress_, progress);
  if (before == progress) return;
  // Restored windows may fire at the first watermark, and no channel may begin with their rows. If
  // none does, the progress below takes this one's place.
  if (!before) outputs_.Broadcast(Progress{kNoWatermark, progress.active});
  if (progress.watermark > before.value_or(Progress{}).watermark) {
    passed_on_ = progress.watermark;
    ForEachStep([this](Step& step) {
      step.PassWatermark(passed_on_);
      passed_on_ = Delayed(passed_on_, step.op->WatermarkDelay());
    });
    metrics_.watermark.store(progress.watermark, std::memory_order_relaxed);
  }
  metrics_.is_idle.store(progress.idle(), std::memory_order_relaxed);
  if (progress.idle()) ForEachStep([](Step& step) { step.op->OnIdle(step); });
  outputs_.Broadcast(Progress{passed_on_, progress.active});
  if (!before) outputs_.Flush();  // Consumers read nothing until they have it.
}

void Chain::WakeOperators() {
  for (const auto& step : steps_) {
    const EventTime time = step->op->WakeUpTime();
    if (time == kEndOfTime || time > WallNow()) continue;
    const TimeSheet::Booking booking(metrics_.time, step->busy());
    step->op->OnWakeUp(*step);
  }
}

Instant Chain::NextWakeUp() const {
  EventTime next = kEndOfTime;
  for (const auto& step : steps_) next = std::min(next, step->op->WakeUpTime());
  if (next == kEndOfTime) return Instant::max();
  return SystemClock().Now() + std::clamp(next - WallNow(), Duration::zero(), kLongestSleep);
}

void Chain::OnInputDry() {
  ForEachStep([](Step& step) { step.op->OnInputDry(step); });
}

void Chain::OnBarrier(const proto::Barrier& barrier) {
  is_saving_ = barrier.kind() == proto::SAVEPOINT || barrier.kind() == proto::STOP;
  ForEachStep([&](Step& step) { step.op->OnBarrier(barrier.checkpoint_id(), step); });
  last_barrier_ = barrier.checkpoint_id();
  outputs_.Broadcast(barrier);
  outputs_.Flush();
}

void Chain::OnCheckpointComplete(CheckpointId id) {
  ForEachStep([id](Step& step) { step.op->OnCheckpointComplete(id); });
}

void Chain::OnEndOfInput() {
  ForEachStep([](Step& step) {
    step.PassWatermark(kEndOfTime);
    step.op->OnEndOfInput(step);
  });
  ended_ = true;
  metrics_.watermark = kEndOfTime;
  metrics_.is_idle = false;
  outputs_.Broadcast(EndOfData{});
  outputs_.Flush();
}

void Chain::PublishGauges() {
  for (const auto& step : steps_) metrics_.SetGauges(step->context.node, step->ReadGauges());
}

}  // namespace weir
