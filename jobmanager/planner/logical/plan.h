// The logical plan: an immutable graph of operators, each with the properties of its output.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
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
  Schema schema() const;
};

// The operators mean what their namesakes in plan.proto do.

struct Scan {
  struct Watermark {
    uint32_t time_column = 0;
    ExprPtr expression;  // Over the output.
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

struct Windowing {
  proto::Window window;
  uint32_t time_column = 0;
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
  };
  std::vector<uint32_t> keys;
  std::vector<Call> calls;
  std::optional<Windowing> windowing;
  // If the input came with its windows, the key that holds their start. `windowing` then gives only
  // their end.
  std::optional<uint32_t> start_key;
  std::optional<proto::Firing> firing;
};

struct Insert {
  TablePtr table;
};

struct Collect {
  std::vector<std::string> names;
};

using Operator = std::variant<Scan, Calc, Union, WindowAssign, Aggregate, Insert, Collect>;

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
  std::optional<WindowColumn> window_part;  // Of the window that each row belongs to.
  // Of an attribute or a window part. Watermarks do not speak of a PROCESSING attribute.
  proto::TimeBase base = proto::WALL_CLOCK;
};

struct StateName {
  std::string id;
  std::string description;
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

// The columns that windows over a time column of this type add.
Schema WindowColumns(const Type& time);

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

// For std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace weir::planner
