#include "taskmanager/runtime/input_gate.h"

#include <utility>

#include "common/base/error.h"

namespace weir {
namespace {

// Bounds a joined batch of few, long rows.
constexpr uint64_t kMostJoinedCost = 1 << 20;

}  // namespace

InputGate::InputGate(Inbox& inbox, size_t batch_rows, const std::vector<Origins>& heard)
    : inbox_(inbox), batch_rows_(batch_rows), channels_(inbox.channel_count()), merger_(heard) {
  WEIR_CHECK(heard.size() == channels_.size());
}

std::optional<InputEvent> InputGate::Next() {
  while (events_.empty()) {
    if (turns_.empty()) Collect();
    if (turns_.empty()) {
      if (small_batches_.empty()) return std::nullopt;
      PublishSmallBatches();
      break;
    }
    const size_t channel = turns_.front();
    turns_.pop_front();
    channels_[channel].listed = false;
    if (channels_[channel].held) continue;
    Read(channel);
    ListIfReadable(channel);
  }
  InputEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void InputGate::AbortThrough(uint64_t checkpoint_id) {
  if (checkpoint_id < next_checkpoint_) return;
  next_checkpoint_ = checkpoint_id + 1;
  if (std::exchange(aligned_, 0) > 0) ReleaseAll();
}

void InputGate::Collect() {
  for (auto& [channel, elements] : inbox_.Collect()) {
    for (Element& element : elements) Enqueue(std::move(element), channels_[channel].queue);
    ListIfReadable(channel);
  }
}

void InputGate::ListIfReadable(size_t channel) {
  Channel& state = channels_[channel];
  if (state.listed || state.held || state.queue.empty()) return;
  state.listed = true;
  turns_.push_back(channel);
}

void InputGate::ReleaseAll() {
  for (size_t channel = 0; channel < channels_.size(); ++channel) {
    channels_[channel].held = false;
    ListIfReadable(channel);
  }
}

void InputGate::Read(size_t channel) {
  Channel& state = channels_[channel];
  Element element = std::move(state.queue.front());
  state.queue.pop_front();
  if (std::exchange(state.begun, true)) {
    std::visit([&](auto& kind) { Handle(channel, std::move(kind)); }, element);
  } else {
    Begin(channel, element);
  }
}

void InputGate::Begin(size_t channel, const Element& first) {
  const auto* progress = std::get_if<Progress>(&first);
  if (progress == nullptr) throw Invalid("a channel did not begin with its progress");
  merger_.Update(channel, *progress);
  channels_[channel].held = true;
  if (++begun_ < channels_.size()) return;
  ReleaseAll();
  PublishProgress();
}

void InputGate::Handle(size_t channel, Rows rows) {
  inbox_.Consumed(channel, rows.cost);
  const size_t input = inbox_.InputOf(channel);
  if (rows.batch.size >= batch_rows_ / 4) {
    Publish(InputRows{input, std::move(rows.batch)});
    return;
  }
  if (input != small_input_) PublishSmallBatches();
  small_input_ = input;
  small_rows_ += rows.batch.size;
  small_cost_ += rows.cost;
  small_batches_.push_back(std::move(rows.batch));
  if (small_rows_ >= batch_rows_ || small_cost_ >= kMostJoinedCost) PublishSmallBatches();
}

void InputGate::Handle(size_t channel, Progress progress) {
  merger_.Update(channel, std::move(progress));
  PublishProgress();
}

void InputGate::Handle(size_t channel, proto::Barrier barrier) {
  const uint64_t id = barrier.checkpoint_id();
  if (id < next_checkpoint_) return;
  if (id > next_checkpoint_) AbortThrough(id - 1);
  channels_[channel].held = true;
  if (++aligned_ < channels_.size()) return;
  aligned_ = 0;
  ++next_checkpoint_;
  ReleaseAll();
  Publish(std::move(barrier));
}

void InputGate::Handle(size_t channel, EndOfData) {
  merger_.End(channel);
  if (merger_.AllEnded()) {
    Publish(EndOfData{});
  } else {
    PublishProgress();
  }
}

void InputGate::PublishProgress() {
  merger_.Merge([this](const Progress& progress) { Publish(progress); });
}

void InputGate::Publish(InputEvent event) {
  PublishSmallBatches();
  events_.push_back(std::move(event));
}

void InputGate::PublishSmallBatches() {
  if (small_batches_.empty()) return;
  events_.emplace_back(InputRows{small_input_, small_batches_.size() == 1
                                                   ? std::move(small_batches_.front())
                                                   : Concatenate(small_batches_)});
  small_batches_.clear();
  small_rows_ = 0;
  small_cost_ = 0;
}

}  // namespace weir
