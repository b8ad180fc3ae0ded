#include "jobmanager/planner/operators/aggregates/aggregate.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "jobmanager/planner/logical/derivation.h"
#include "jobmanager/planner/operators/stateless/stateless.h"
#include "jobmanager/planner/rules/pruning.h"
#include "jobmanager/planner/state_identity.h"

namespace weir::planner {
namespace {

// Later operators store appended rows in another way than ones that may be retracted.
constexpr std::string_view kInsertsOf = "first rows of ";

// Whether it stores values, not only what they add up to.
bool KeepsValues(const Aggregate::Call& call, const Node& input) {
  const AggregateFunction::Depends depends = FindAggregateFunction(call.function).depends;
  return call.distinct || depends == AggregateFunction::Depends::kOnAllValues ||
         (input.updates && depends != AggregateFunction::Depends::kOnAllRows);
}

// Windows that overlap may share a bound, and a session that grows moves either.
void AddGroupKeys(const Aggregate& aggregate, Node& node) {
  std::vector<uint32_t> key = FirstColumns(aggregate.keys.size());
  if (!aggregate.windowing) return AddKey(node, key);
  // One time has one window.
  const auto* calc = node.input().As<Calc>();
  if (calc != nullptr && aggregate.windowing->window.kind() == proto::Window::TUMBLE &&
      calc->columns.values[aggregate.windowing->time_column]->kind == Expr::Kind::kLiteral) {
    return AddKey(node, key);
  }
  const uint32_t start = node.width() - 3;
  const proto::Window::Kind kind = aggregate.windowing->window.kind();
  if (kind == proto::Window::SESSION && aggregate.firing) {
    key.insert(key.end(), {start, start + 1});
    return AddKey(node, key, /*in_order=*/false);
  }
  key.push_back(start + 1);
  AddKey(node, key);
  key.back() = start;
  if (kind != proto::Window::CUMULATE) AddKey(node, key);
}

const char* NameWithoutWindows(const Aggregate& aggregate, const Node& input) {
  const bool by_the_clock = std::ranges::any_of(aggregate.keys, [&](uint32_t key) {
    const TimeTraits& time = input.time[key];
    return time.window_part == WindowColumn::kEnd && time.base == proto::PROCESSING;
  });
  return by_the_clock ? "the aggregation (the clock closes a window only if both its bounds, and a "
                        "SESSION's partition keys, are grouped by directly after its function)"
                      : "the aggregation without a window";
}

}  // namespace

bool Aggregate::IsSpread() const { return std::ranges::any_of(calls, &Call::spread); }

void Aggregate::Derive(Node& node) const {
  for (const uint32_t key : keys)
    AddDemoted(node, node.input(), key, "it is a key of the aggregation");
  for (const Call& call : calls) {
    std::vector<Type> types;
    for (const uint32_t argument : call.arguments)
      types.push_back(node.input().schema[argument].type);
    AddPlain(node, {call.text, AggregateResultType(call.function, types)},
             "it is a result of the aggregation");
  }
  if (windowing) {
    windowing->AddColumns(node);
    if (start_key) {
      std::swap(node.time[*start_key], node.time[keys.size() + calls.size()]);
    }
    node.updates = nullptr;
    if (firing) SetUpdates(node, "the early or late firing of the window aggregation");
  } else {
    if (!only_keys || !calls.empty()) SetUpdates(node, NameWithoutWindows(*this, node.input()));
    node.grows = !keys.empty() || std::ranges::any_of(calls, [&](const Call& call) {
      return KeepsValues(call, node.input());
    });
  }
  AddGroupKeys(*this, node);
}

bool Aggregate::WaitsForWatermarks() const { return windowing && windowing->InEventTime(); }

void Aggregate::ForEachColumn(const ColumnVisitor& visit) {
  std::ranges::for_each(keys, visit);
  for (Call& call : calls) std::ranges::for_each(call.arguments, visit);
  if (windowing) windowing->ForEachColumn(visit);
  if (copy_column) visit(*copy_column);
}

std::optional<std::string> Aggregate::Signature() const {
  std::string signature =
      absl::StrCat(keys.size(), start_key ? " with start " : " ", only_keys ? "only " : "",
                   state_ttl ? state_ttl->count() : -1);
  for (const Call& call : calls) {
    absl::StrAppend(&signature, ",", call.function, call.distinct ? " DISTINCT " : " ",
                    call.arguments.size());
  }
  return windowing ? signature + ";" + windowing->Signature() : signature;
}

Meaning Aggregate::Describe(const Node& node, const Describer& describer) const {
  const Meaning& input = describer.Of(node.input());
  Meaning meaning{.filters = input.filters};
  for (const uint32_t key : keys) meaning.columns.push_back(input.columns[key]);
  meaning.description = "aggregation of " + input.rows + Listed(" by ", meaning.columns);
  for (const Call& call : calls) {
    Schema arguments;
    for (const uint32_t column : call.arguments) arguments.push_back(node.input().schema[column]);
    meaning.columns.push_back(
        Term(describer.Aggregate(call.function, arguments) + (call.distinct ? " DISTINCT" : ""),
             describer.Typed(node.input(), call.arguments)));
  }
  Texts definition = {input.rows, Term("KEYS", describer.Typed(node.input(), keys))};
  if (windowing) {
    definition.push_back(windowing->Describe(node.input(), describer, meaning.columns));
    meaning.description += " in " + definition.back();
  }
  if (firing) {
    // More lateness would reopen windows whose state is gone.
    definition.push_back(Term("FIRING", {absl::StrCat(firing->allowed_lateness_ms())}));
    meaning.description += " with early or late firing";
  }
  meaning.rows = Term("AGGREGATE", definition);
  if (!windowing && !node.updates) meaning.rows.insert(0, kInsertsOf);
  return meaning;
}

StateName Aggregate::NameState(const Node& node, StateNamer& namer) {
  for (size_t i = 0; i < calls.size(); ++i)
    calls[i].state_part = namer.MeaningOf(node).columns[keys.size() + i];
  StateName state = namer.NameOperator("aggregate", node);
  // Its own state is the same with and without calls.
  if (const std::string& rows = namer.MeaningOf(node).rows; rows.starts_with(kInsertsOf)) {
    absl::StrReplaceAll({{Digest(rows), Digest(rows.substr(kInsertsOf.size()))}}, &state.id);
  }
  return state;
}

void Aggregate::PlanPruning(const Node& node, Pruning& pruning) const {
  for (uint32_t i = 0; i < node.width(); ++i) {
    const bool is_call = i >= keys.size() && i < keys.size() + calls.size();
    if (!is_call || pruning.Needs(i)) pruning.output.push_back({i});
  }
  Aggregate pruned = *this;
  pruned.Prune(node, pruning);
  Paths reads = PathsReadBy(pruned);
  const uint32_t width = node.input().width();
  if (pruned.IsSpread()) reads.insert({width - 1});
  for (uint32_t i = 0; keeps_late_rows && i < width; ++i) reads.insert({i});
  pruning.input = Outermost(reads);
  pruning.watermark_needed = false;
}

void Aggregate::Prune(const Node& /*node*/, const Pruning& pruning) {
  std::vector<Call> needed;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (pruning.Needs(static_cast<uint32_t>(keys.size() + i)))
      needed.push_back(std::move(calls[i]));
  }
  calls = std::move(needed);
}

std::optional<uint32_t> Aggregate::FilterSource(const Node& /*node*/, size_t /*input*/,
                                                uint32_t column) const {
  if (column >= keys.size() || keeps_late_rows) return std::nullopt;
  // The rows of one group can bridge the gaps of another in the same partition.
  if (windowing && windowing->IsSession() &&
      std::ranges::count(windowing->partition_keys, keys[column]) == 0) {
    return std::nullopt;
  }
  return keys[column];
}

bool Aggregate::SendsUpserts(const Node& /*node*/, std::span<const uint32_t> key) const {
  return !windowing && std::ranges::equal(key, FirstColumns(keys.size()));
}

}  // namespace weir::planner
