#include "taskmanager/operators/aggregate/row_folder.h"
#include "taskmanager/operators/aggregate/value_counts.h"
#include "taskmanager/operators/plan_nodes.h"
#include "taskmanager/operators/sessions/operators.h"
#include "taskmanager/operators/sessions/session_operator.h"
#include "taskmanager/operators/sessions/shown_sessions.h"
#include "taskmanager/operators/window_columns.h"

namespace weir {
namespace {

// Keeps a map per session from a group's key to its packed accumulators, and likewise for its
// counted values. Those reach the accumulators only for a result, so merging counts none twice.
class SessionGroups final : public SessionContents {
 public:
  SessionGroups(Aggregation aggregation, Schema output, const OperatorContext& context)
      : aggregation_(std::move(aggregation)),
        output_(std::move(output)),
        time_(aggregation_.time_base, *context.settings),
        state_(*context.state),
        groups_(state_.OpenMaps("groups",
                                GroupStates::MigrationOf(state_.stored_parts(), state_.parts()))),
        values_(aggregation_, state_),
        folder_(aggregation_),
        merged_(aggregation_),
        results_(aggregation_) {
    if (aggregation_.firing) shown_.emplace(output_, aggregation_.keys.size(), state_);
  }

  void Add(const Batch& rows, std::span<const Stretch> stretches) override {
    // The folder tells slices apart by a time. Here that is the index of a session's first stretch.
    sessions_.Clear();
    first_stretches_.clear();
    slices_.resize(rows.size);
    for (size_t i = 0; i < stretches.size(); ++i) {
      const auto& [key, range] = stretches[i];
      const GroupIndex session = sessions_.Number(0, key.bytes());
      if (session == first_stretches_.size()) first_stretches_.push_back(EventTime(Duration(i)));
      std::fill_n(slices_.begin() + range.begin, range.size, first_stretches_[session]);
    }
    folder_.Add(rows, slices_);
    const Batch folded = folder_.Take();
    partials_.Read(folded);

    for (GroupIndex group = 0; group < folded.size; ++group) {
      Partial partial = partials_.partial(group);
      const StateKey& session = stretches[partial.slice_end.time_since_epoch().count()].key;
      Merge(session, partials_.key(group), partial.state);
      while (!partial.values.empty()) {
        values_.Add({session, partials_.key(group)}, Partial::Value::Unpack(partial.values));
      }
    }
    StoreMerged();
  }

  void Move(const StateKey& from, const StateKey& into) override {
    for (MapTable::Cursor group(groups_, from); group.Valid(); group.Next()) {
      Merge(into, group.subkey(), group.value());
      values_.Copy(from, {into, group.subkey()});
      if (merged_.size() == kBatchRows) StoreMerged();
    }
    StoreMerged();
    Drop(from);
  }

  void Drop(const StateKey& key) override {
    groups_.Clear(key);
    values_.Clear(key);
  }

  void Show(const Showing& showing, Output& out) override {
    if (shown_) {
      const auto has_rows = [&](std::string_view key) {
        const auto stored = groups_.Get(showing.key, key);
        return stored && GroupStates::RowCountOf(*stored) > 0;
      };
      shown_->Retract(showing.partition, showing.session, has_rows, out);
    }
    std::vector<MapTable::Cursor> values;
    values.reserve(aggregation_.value_calls.size());
    for (const uint32_t call : aggregation_.value_calls) {
      values.emplace_back(values_.table(call), showing.key);
    }
    for (MapTable::Cursor group(groups_, showing.key); group.Valid(); group.Next()) {
      if (GroupStates::RowCountOf(group.value()) <= 0) continue;
      AddResult(showing, group);
      for (size_t i = 0; i < values.size(); ++i) FeedValues(aggregation_.value_calls[i], values[i]);
      if (keys_.size() == kBatchRows) Flush(out);
    }
  }

  void Hide(const StateKey& partition, const SessionWindow& session, Output& out) override {
    if (shown_)
      shown_->Retract(
          partition, session, [](std::string_view) { return false; }, out);
  }

  void Flush(Output& out) override {
    if (!keys_.empty()) shown_ ? shown_->Update(TakeResults()) : out.Emit(TakeResults());
    if (shown_) shown_->Flush(out);
  }

 private:
  // Each group at most once before StoreMerged, until which `session` must last.
  void Merge(const StateKey& session, std::string_view key, std::string_view state) {
    const auto group = static_cast<GroupIndex>(merged_.size());
    merged_sessions_.push_back(&session);
    merged_keys_.Add(key);
    merged_.Grow(group + 1);
    if (const auto stored = groups_.Get(session, key)) merged_.Merge(group, *stored);
    merged_.Merge(group, state);
  }

  void StoreMerged() {
    const std::span<const std::string> packed = merged_.Pack();
    for (size_t i = 0; i < packed.size(); ++i) {
      groups_.Put(*merged_sessions_[i], merged_keys_[i], packed[i]);
    }
    merged_sessions_.clear();
    merged_keys_.Clear();
    merged_.Clear();
    state_.KeepWithinBudget();
  }

  void AddResult(const Showing& showing, const MapTable::Cursor& group) {
    keys_.Add(group.subkey());
    starts_.push_back(showing.session.start);
    ends_.push_back(showing.session.end);
    results_.Grow(keys_.size());
    results_.Merge(keys_.size() - 1, group.value());
    if (shown_) shown_->Expect(showing, group.subkey());
  }

  // To the last result. Values come in the order of their groups.
  void FeedValues(uint32_t call, MapTable::Cursor& value) {
    const std::string_view key = keys_.back();
    while (value.Valid() && value.subkey() < key) value.Next();
    for (; value.Valid() && value.subkey().starts_with(key); value.Next()) {
      const int64_t count = ValueCounts::CountOf(value.value());
      if (count <= 0) continue;
      results_.AddValue(call, keys_.size() - 1, value.subkey().substr(key.size()), count);
    }
  }

  Batch TakeResults() {
    Batch batch = aggregation_.DecodeKeys(keys_);
    for (ColumnPtr& result : results_.Results()) batch.columns.push_back(std::move(result));
    AppendWindowColumns(time_, starts_, ends_, output_, batch);
    keys_.Clear();
    starts_.clear();
    ends_.clear();
    results_.Clear();
    return batch;
  }

  const Aggregation aggregation_;
  const Schema output_;
  WindowTime time_;
  OperatorState& state_;
  MapTable& groups_;
  ValueCounts values_;
  std::optional<ShownSessions> shown_;

  // Of the batch in hand.
  GroupNumbers sessions_;
  std::vector<EventTime> first_stretches_;
  std::vector<EventTime> slices_;
  RowFolder folder_;
  PartialBatch partials_;

  // Not yet stored.
  std::vector<const StateKey*> merged_sessions_;
  StringList merged_keys_;
  GroupStates merged_;

  // Not yet emitted.
  StringList keys_;
  std::vector<EventTime> starts_;
  std::vector<EventTime> ends_;
  GroupStates results_;
};

}  // namespace

std::unique_ptr<Operator> MakeSessionAggregate(const proto::Plan& plan,
                                               const OperatorContext& context) {
  const proto::Node& node = NodeOf(plan, context);
  const proto::SessionAggregate& session = node.session_aggregate();
  // By the clock a retraction cannot find its row, and counts against the session that it meets.
  const bool replays = session.aggregation().input_updates() &&
                       session.aggregation().window().time_base() != proto::PROCESSING;
  proto::Aggregation planned = session.aggregation();
  if (replays) planned.set_input_updates(false);
  const Aggregation aggregation(planned);
  return MakeSessionOperator(
      {.window = session.aggregation().window(),
       .partition_keys = {session.partition_keys().begin(), session.partition_keys().end()},
       .time_column = aggregation.time_column,
       .replays = replays,
       .copy_column = aggregation.copy_column,
       .firing = aggregation.firing.value_or(Aggregation::Firing())},
      std::make_unique<SessionGroups>(aggregation, FromProto(node.output()), context), plan,
      context);
}

}  // namespace weir
