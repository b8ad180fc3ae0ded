#include "taskmanager/runtime/task.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "common/base/setting_keys.h"
#include "common/rpc/failure.h"
#include "taskmanager/runtime/chain.h"
#include "taskmanager/runtime/input_gate.h"
#include "taskmanager/runtime/source_pacer.h"

namespace weir {
namespace {

constexpr Instant kUntilWoken = Instant::max();

constexpr auto kGaugeInterval = std::chrono::milliseconds(250);
constexpr double kKeyFadePerInterval = 0.95;  // So the last five seconds count, as for rates.

void AddOutcome(std::variant<TaskState::Snapshots, Error> outcome, proto::CheckpointTaken& taken) {
  if (const auto* error = std::get_if<Error>(&outcome)) {
    *taken.mutable_declined() = ToFailure(*error);
    return;
  }
  for (auto& [node, snapshot] : std::get<TaskState::Snapshots>(outcome)) {
    proto::CheckpointTaken::Operator& entry = *taken.add_operators();
    entry.set_node(node);
    *entry.mutable_snapshot() = std::move(snapshot);
  }
}

}  // namespace

// What lives on the task's thread.
class Task::Loop {
 public:
  explicit Loop(Task& task)
      : task_(task),
        environment_(task.environment_),
        time_(task.metrics_.time),
        state_(KeyGroupRange::Of(task.id_.subtask(), key_groups(),
                                 environment_.deploy.vertices(task.id_.vertex()).parallelism()),
               key_groups(), *environment_.resources.budget, environment_.resources.open_store),
        outputs_(std::move(task.edges_), task.id_.subtask(), key_groups(), environment_.stop,
                 time_),
        gate_(task.inbox_, environment_.settings.Get(keys::kBatchRows), task.heard_),
        chain_(environment_, task.id_, task.origin_, state_, outputs_, task.metrics_),
        paused_(environment_.deploy.sources_paused()) {}

  void Run() {
    // What no other operator takes, such as joining small batches, counts for the first.
    const TimeSheet::Booking working(time_, task_.metrics_.nodes.begin()->second.busy);
    PublishGaugesIfDue();  // The very first turn may block.
    while (!environment_.stop.stop_requested()) {
      Follow(task_.TakeOrders());
      const std::optional<Instant> idle_until = chain_.has_source() ? PollSource() : ReadInput();
      if (TakesWakeUps()) chain_.WakeOperators();
      if (idle_until) {
        chain_.OnInputDry();
        const Instant flush_due = outputs_.FlushUnlessResting();
        // However long it will sleep, the gauges get to show what it did last.
        const Instant gauges_due = PublishGaugesIfDue() ? kUntilWoken : next_gauges_;
        const TimeSheet::Booking waiting(time_, time_.idle);
        task_.inbox_.Wait(environment_.stop,
                          std::min({*idle_until, NextWakeUp(), flush_due, gauges_due}));
      } else {
        outputs_.FlushIfDue();
        PublishGaugesIfDue();
      }
    }
  }

 private:
  uint32_t key_groups() const { return environment_.deploy.max_parallelism(); }

  bool TakesWakeUps() const { return !paused_ && !chain_.ended(); }
  Instant NextWakeUp() const { return TakesWakeUps() ? chain_.NextWakeUp() : kUntilWoken; }

  bool PublishGaugesIfDue() {
    const Instant now = Instant::clock::now();
    if (now < next_gauges_) return false;
    next_gauges_ = now + kGaugeInterval;
    chain_.PublishGauges();
    outputs_.FadeSketches(kKeyFadePerInterval);
    return true;
  }

  // These two take one turn, and say until when there is nothing to do.
  std::optional<Instant> PollSource() {
    if (paused_ || chain_.ended()) return kUntilWoken;
    const auto poll = [this]() -> SourceOperator::PollResult {
      if (ends_source_) return SourceOperator::Ended{};
      return chain_.PollSource();
    };
    SourcePacer* const pacer = environment_.resources.pacer;
    const SourceOperator::PollResult result =
        pacer == nullptr ? poll() : pacer->Poll(environment_, task_.id_, poll);
    if (std::holds_alternative<SourceOperator::Ended>(result)) Handle(EndOfData{});
    const auto* wait = std::get_if<SourceOperator::WaitUntil>(&result);
    if (wait != nullptr && wait->time > SystemClock().Now()) return wait->time;
    return std::nullopt;
  }

  std::optional<Instant> ReadInput() {
    const std::optional<InputEvent> event = gate_.Next();
    if (!event) return kUntilWoken;
    std::visit([this](const auto& kind) { Handle(kind); }, *event);
    return std::nullopt;
  }

  void Follow(const Orders& orders) {
    for (const uint64_t id : orders.completed) Commit(id);
    if (orders.ends_source) ends_source_ = true;
    if (orders.aborted) Abort(*orders.aborted);
    if (orders.trigger && chain_.has_source()) Trigger(*orders.trigger);
  }

  void Trigger(const proto::Barrier& barrier) {
    if (barrier.kind() == proto::DRAIN && !chain_.ended()) Handle(EndOfData{});
    Handle(barrier);
  }

  void Abort(uint64_t id) {
    gate_.AbortThrough(id);
    if (pending_stop_ && *pending_stop_ <= id) {
      pending_stop_.reset();
      paused_ = false;
    }
  }

  void Commit(uint64_t id) {
    if (pending_stop_ == id) pending_stop_.reset();
    chain_.OnCheckpointComplete(id);
    proto::WorkerMessage message;
    message.mutable_committed()->set_checkpoint_id(id);
    *message.mutable_committed()->mutable_task() = task_.id_;
    environment_.Report(std::move(message));
  }

  void Handle(const InputRows& rows) { chain_.OnBatch(rows.input, rows.batch); }
  void Handle(const Progress& progress) { chain_.OnInputProgress(progress); }

  void Handle(EndOfData) {
    chain_.OnEndOfInput();
    chain_.PublishGauges();
    proto::WorkerMessage message;
    *message.mutable_task_ended()->mutable_task() = task_.id_;
    task_.AppendMetrics(*message.mutable_task_ended()->mutable_metrics());
    environment_.Report(std::move(message));
  }

  void Handle(const proto::Barrier& barrier) {
    if (barrier.kind() == proto::STOP && (!paused_ || pending_stop_)) {
      paused_ = true;
      pending_stop_ = barrier.checkpoint_id();
    }
    chain_.OnBarrier(barrier);
    proto::WorkerMessage message;
    proto::CheckpointTaken& taken = *message.mutable_checkpoint_taken();
    taken.set_checkpoint_id(barrier.checkpoint_id());
    *taken.mutable_task() = task_.id_;
    task_.AppendMetrics(*taken.mutable_metrics());
    TaskState::SnapshotDone done = [&environment = environment_, message](auto outcome) mutable {
      AddOutcome(std::move(outcome), *message.mutable_checkpoint_taken());
      environment.Report(std::move(message));
    };
    if (barrier.kind() == proto::FINAL) {
      done(state_.SnapshotItems());
    } else {
      state_.Snapshot({barrier.directory(), barrier.shared_directory()}, std::move(done));
    }
  }

  Task& task_;
  const Environment& environment_;
  TimeSheet& time_;
  TaskState state_;
  TaskOutputs outputs_;
  InputGate gate_;
  Chain chain_;

  bool paused_;                           // Then neither a source nor the clock makes rows.
  std::optional<uint64_t> pending_stop_;  // The barrier that paused it, while that may yet abort.
  bool ends_source_ = false;
  Instant next_gauges_;
};

Task::Task(const Environment& environment, uint32_t vertex, uint32_t subtask)
    : environment_(environment) {
  id_.set_vertex(vertex);
  id_.set_subtask(subtask);
  for (const uint32_t node : environment.deploy.vertices(vertex).nodes()) {
    metrics_.nodes.try_emplace(node);
  }
}

void Task::Run() {
  std::optional<Loop> loop;  // Outside, so that a failure is reported before large state is freed.
  try {
    loop.emplace(*this).Run();
  } catch (const std::exception& exception) {
    environment_.ReportFailure(Error::From(exception));
  }
}

template <typename Change>
void Task::Order(Change change) {
  {
    const std::lock_guard lock(mutex_);
    change(orders_);
  }
  inbox_.Wake();
}

Task::Orders Task::TakeOrders() {
  const std::lock_guard lock(mutex_);
  return std::exchange(orders_, {});
}

void Task::TriggerCheckpoint(const proto::Barrier& barrier) {
  Order([&](Orders& orders) { orders.trigger = barrier; });
}

void Task::CompleteCheckpoint(uint64_t id) {
  Order([&](Orders& orders) { orders.completed.push_back(id); });
}

void Task::EndSource() {
  Order([](Orders& orders) { orders.ends_source = true; });
}

void Task::AbortCheckpoint(uint64_t id) {
  Order([&](Orders& orders) {
    orders.aborted = std::max(orders.aborted.value_or(id), id);
    if (orders.trigger && orders.trigger->checkpoint_id() <= id) orders.trigger.reset();
  });
}

}  // namespace weir
