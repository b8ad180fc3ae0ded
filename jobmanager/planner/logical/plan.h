// The logical plan: an immutable graph of operators, each with the properties of its output.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/expr/expr.h"
#include "jobmanager/planner/logical/table.h"
#include "jobmanager/sql/script.h"
#include "proto/plan.pb.h"

namespace weir::planner {

// Named expressions: what an operator puts out.
struct Projection {
  std::vector<std::string> names;
  std::vector<ExprPtr> values;

  static Projection Of(const Schema& schema);
  // Returns its position.
  uint32_t Add(std::string name, ExprPtr value);
  // The position of an equal value, or else that of `value`, now added. It is over `input`.
  uint32_t AddOnce(const ExprPtr& value, const Schema& input);
  Schema schema() const;
};

// The operators mean what their namesakes in plan.proto do.

struct Scan {
  struct Watermark {
    uint32_t time_column = 0;
    ExprPtr expression;     // Over the output.
    bool as_column = true;  // Until it is known that nothing asks for CURRENT_WATERMARK.
  };
  TablePtr table;
  Schema read;
  Projection columns;  // Over `read`.
  std::optional<Watermark> watermark;
};

struct Calc {
  Projection columns;
  ExprPtr filter;  // May be null.
};

// Its inputs' types differ at most in nullability.
struct Union {};

// Its projections' types differ at most in nullability.
struct Expand {
  std::vector<Projection> projections;
};

struct Windowing {
  proto::Window window;
  uint32_t time_column = 0;
  std::vector<uint32_t> partition_keys;  // Of SESSION.

  bool IsSession() const { return window.kind() == proto::Window::SESSION; }
};

struct WindowAssign {
  Windowing windowing;
};

// Puts out the keys, the calls and, with windows, window_start, window_end and window_time.
struct Aggregate {
  struct Call {
    std::string function;
    std::vector<uint32_t> arguments;
    bool distinct = false;
    std::string text;
    std::string state_part;  // See proto::StateIdentity.
    // The arguments of a COUNT(DISTINCT) before FILTER applies, until SpreadDistinctCounts has run.
    std::vector<uint32_t> counted;
    bool spread = false;
  };
  std::vector<uint32_t> keys;
  std::vector<Call> calls;
  std::optional<Windowing> windowing;
  // If the input came with its windows, the key that holds their start. `windowing` then gives only
  // their end.
  std::optional<uint32_t> start_key;
  std::optional<proto::Firing> firing;
  std::optional<uint32_t> copy_column;
  bool keeps_late_rows = false;  // It then reads all columns of its input.

  // If so, the last column of the input is the bucket.
  bool IsSpread() const;
};

// Puts out the left columns and, but for a semi or an anti join, the right ones.
struct Join {
  using Kind = proto::WindowJoin::Kind;
  struct Key {
    uint32_t left = 0;
    uint32_t right = 0;
    bool null_safe = false;
  };
  Kind kind = proto::WindowJoin::INNER;
  ExprPtr condition;               // Over the left and then the right columns. May be null.
  std::vector<Key> keys;           // Equalities that have been taken out of the condition.
  std::optional<Key> window_ends;  // Likewise. Makes it a window join.

  bool PutsOutRight() const;
  bool PadsLeft() const;
  bool PadsRight() const;
};

// A ranking function over partitions of its input. Puts out the input's columns, then the rank.
struct Over {
  struct SortKey {
    uint32_t column = 0;
    bool descending = false;
    bool nulls_first = false;

    friend bool operator==(const SortKey&, const SortKey&) = default;
  };
  struct Ranks {
    int64_t first = 1;
    int64_t last = 1;
  };
  proto::WindowRank::Function function = proto::WindowRank::ROW_NUMBER;
  std::vector<uint32_t> partition_keys;
  std::vector<SortKey> order;
  std::optional<Ranks> kept;  // Makes it a Top-N, which drops the other rows.
  // One more partition key, which makes it rank each window as that closes.
  std::optional<uint32_t> window_end;
  bool last_wins_ties = false;
  bool outputs_rank = true;
};

struct Insert {
  TablePtr table;
};

struct Collect {
  std::vector<std::string> names;
};

using Operator =
    std::variant<Scan, Calc, Union, Expand, WindowAssign, Aggregate, Join, Over, Insert, Collect>;

// Why a stream or a column has a property, for the error that it may lead to much later.
struct Cause {
  std::string what;
  sql::Span span;
};

// In the order in which operators append them.
enum class WindowColumn : uint8_t { kStart, kEnd, kTime };

struct TimeTraits {
  bool is_attribute = false;                // Whether watermarks speak of this column.
  std::shared_ptr<const Cause> why_not;     // For a timestamp that is no time attribute.
  bool was_attribute = false;               // Until a window function took its place.
  std::optional<WindowColumn> window_part;  // Of the window that each row belongs to.
  // Of an attribute or a window part. Watermarks do not speak of a PROCESSING attribute.
  proto::TimeBase base = proto::WALL_CLOCK;
};

struct StateName {
  std::string id;
  std::string description;
  std::vector<std::string> columns;  // If it stores rows: what each column of its inputs means.
};

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Node {
  Operator op;
  std::vector<NodePtr> inputs;
  sql::Span span;
  StateName state;  // Empty until NameState has run, and for an operator without state.

  // Derived by MakeNode.
  Schema schema;
  std::vector<TimeTraits> time;          // One per column.
  std::shared_ptr<const Cause> updates;  // Null if the output is append-only.
  size_t depth = 1;

  const Node& input() const { return *inputs[0]; }

  template <typename Op>
  const Op* As() const {
    return std::get_if<Op>(&op);
  }
};

NodePtr MakeNode(Operator op, std::vector<NodePtr> inputs, const sql::Span& span,
                 StateName state = {});

// Throws, without a place, if the lengths describe no windows or pass a limit.
void CheckWindow(const proto::Window& window);

// The columns that windows add.
Schema WindowColumns(proto::TimeBase base);

// The columns of all inputs, side by side.
Schema JoinedSchema(std::span<const NodePtr> inputs);

// Whether it holds rows back until a watermark closes their window, and so finds some late.
bool WaitsForWatermarks(const Node& node);

// The sinks of one job.
using Job = std::vector<NodePtr>;

// Every node once, after its inputs.
std::vector<NodePtr> NodesOf(const Job& job);

// Calls `rule` once for each node, inputs first, and puts its result in the node's place. `node` is
// `original` over the inputs that took the place of its own, whose columns must be in the same
// positions.
using Rule = std::function<NodePtr(const Node& original, NodePtr node)>;
Job Rewrite(const Job& job, const Rule& rule);

// Calls `visit` on each expression of an operator. It may replace them.
void ForEachExpression(Operator& op, const std::function<void(ExprPtr&)>& visit);

// Calls `visit` on each position of a column by which an operator with one input reads that. It may
// change them.
void ForEachColumn(Operator& op, const std::function<void(uint32_t&)>& visit);

// For std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace weir::planner
