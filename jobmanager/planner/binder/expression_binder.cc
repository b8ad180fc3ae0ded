#include "jobmanager/planner/binder/expression_binder.h"

#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "common/base/text.h"
#include "common/expr/function.h"
#include "jobmanager/planner/binder/windows.h"
#include "jobmanager/sql/limits.h"

namespace weir::planner {
namespace {

using Kind = sql::Expression::Kind;

// A ROW of ROWs can double with every view, so the walk ends as soon as a limit is passed.
void CheckNestedType(const Type& type, int depth, size_t& fields, const sql::Span& span) {
  if (!type.IsNested()) return;
  if (depth == sql::kMaxTypeNesting) {
    throw InvalidAt(span, "types are nested more than {} levels deep", sql::kMaxTypeNesting);
  }
  fields += type.fields().size();
  CheckColumnCount(fields, span);
  for (const Field& field : type.fields()) CheckNestedType(field.type, depth + 1, fields, span);
}

// Comes before the arguments are bound, since the name is the first mistake in CONT(*).
void CheckScalarFunction(const std::string& name) {
  try {
    expr::Registry::Get().OverloadsOf(name);
  } catch (const Error& error) {
    const std::string aggregate = DidYouMean(name, AggregateFunctionNames());
    if (error.code() != ErrorCode::kInvalid || aggregate.empty()) throw;
    throw Invalid("unknown function {}{}", Quoted(name), aggregate);
  }
}

}  // namespace

ExprPtr ExpressionBinder::Bind(const sql::Expression& expression) {
  ExprPtr bound = sql::At(expression.span, [&] { return BindUnplaced(expression); });
  size_t fields = 0;
  CheckNestedType(bound->type, 0, fields, expression.span);
  builder_.CountTerms(1 + fields, expression.span);
  return bound;
}

ExprPtr ExpressionBinder::BindCondition(const sql::Expression& expression,
                                        std::string_view clause) {
  ExprPtr condition = Bind(expression);
  if (condition->type.id() == TypeId::kNull) return NullLiteral(Type(TypeId::kBoolean));
  if (condition->type.id() != TypeId::kBoolean) {
    throw InvalidAt(expression.span, "{} needs a BOOLEAN, but this is {}", clause,
                    condition->type.WithNullable(true).ToString());
  }
  return condition;
}

ExprPtr ExpressionBinder::BindAggregate(const sql::Expression& call) {
  throw Invalid("the aggregate {} cannot be used in {}{}", call.text, clause_,
                clause_ == "WHERE" ? "; use HAVING" : "");
}

ExprPtr ExpressionBinder::BindWindowProperty(const sql::Expression& call) {
  throw Invalid("{} can be used only in the output of a query that is grouped by that window",
                call.text);
}

ExprPtr ExpressionBinder::BindPath(const sql::Expression& path) {
  return scope_.Resolve(path.path);
}

ExprPtr ExpressionBinder::BindUnplaced(const sql::Expression& expression) {
  const std::vector<sql::ExpressionPtr>& operands = expression.operands;
  switch (expression.kind) {
    case Kind::kPath:
      return BindPath(expression);
    case Kind::kNull:
      return NullLiteral();
    case Kind::kLiteral:
      return Literal(expression.text, expression.type);
    case Kind::kCall:
      return BindCall(expression);
    case Kind::kCast:
      return Cast(Bind(*operands[0]), expression.type);
    case Kind::kTryCast:
      return TryCast(Bind(*operands[0]), expression.type);
    case Kind::kField:
      return ResolveField(Bind(*operands[0]), expression.path[0]);
    case Kind::kBetween: {
      const ExprPtr value = Bind(*operands[0]);
      return Call("AND", {Compare(">=", value, *operands[1]), Compare("<=", value, *operands[2])});
    }
    case Kind::kSimpleCase:
      return BindSimpleCase(expression);
    case Kind::kStar:
    case Kind::kCandidates:
      break;
  }
  throw Invalid("* can stand only in a SELECT list and in COUNT(*)");
}

ExprPtr ExpressionBinder::BindCall(const sql::Expression& call) {
  if (IsAggregateFunction(call.text)) return BindAggregate(call);
  if (IsWindowProperty(call.text)) return BindWindowProperty(call);
  if (IsWindowFunction(call.text)) {
    throw Invalid("{} belongs in FROM, as in TABLE({}(TABLE t, DESCRIPTOR(ts), ...)){}", call.text,
                  call.text, call.text == "CUMULATE" ? "" : ", or in GROUP BY");
  }
  CheckScalarFunction(call.text);
  std::vector<ExprPtr> arguments;
  for (const sql::ExpressionPtr& operand : call.operands) arguments.push_back(Bind(*operand));
  ExprPtr bound = Call(call.text, std::move(arguments));
  if (call.distinct || call.filter) {
    throw Invalid("{} is no aggregate, so it takes neither DISTINCT nor FILTER", call.text);
  }
  return bound;
}

ExprPtr ExpressionBinder::BindSimpleCase(const sql::Expression& expression) {
  const std::vector<sql::ExpressionPtr>& operands = expression.operands;
  const ExprPtr value = Bind(*operands[0]);
  std::vector<ExprPtr> arguments;
  for (size_t i = 1; i + 1 < operands.size(); i += 2) {
    if (operands[i]->kind == Kind::kCandidates) {
      std::vector<ExprPtr> tests;
      for (const sql::ExpressionPtr& candidate : operands[i]->operands) {
        tests.push_back(Compare("=", value, *candidate));
      }
      arguments.push_back(Call("OR", std::move(tests)));
    } else {
      arguments.push_back(Compare("=", value, *operands[i]));
    }
    arguments.push_back(Bind(*operands[i + 1]));
  }
  arguments.push_back(Bind(*operands.back()));
  return Call("CASE", std::move(arguments));
}

ExprPtr ExpressionBinder::Compare(std::string_view comparison, const ExprPtr& left,
                                  const sql::Expression& right) {
  return sql::At(right.span, [&] { return Call(comparison, {left, Bind(right)}); });
}

bool HasAggregate(const sql::Expression& expression) {
  return (expression.kind == Kind::kCall && IsAggregateFunction(expression.text)) ||
         std::any_of(expression.operands.begin(), expression.operands.end(),
                     [](const sql::ExpressionPtr& operand) { return HasAggregate(*operand); });
}

}  // namespace weir::planner
