#include "jobmanager/planner/logical/expressions.h"

#include <unordered_map>
#include <unordered_set>

namespace weir::planner {

ExprPtr ReplaceParts(const ExprPtr& expr,
                     const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> replace = [&](const ExprPtr& part) {
    ExprPtr& result = done[part.get()];
    if (!result) result = replacement(part);
    if (result) return result;
    std::vector<ExprPtr> arguments;
    bool changed = false;
    for (const ExprPtr& argument : part->arguments) {
      changed |= arguments.emplace_back(replace(argument)) != argument;
    }
    return result = changed ? WithArguments(*part, std::move(arguments)) : part;
  };
  return replace(expr);
}

void ForEachPart(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  std::unordered_set<const Expr*> seen;
  std::vector<const Expr*> pending = {&expr};
  while (!pending.empty()) {
    const Expr* part = pending.back();
    pending.pop_back();
    if (!seen.insert(part).second) continue;
    visit(*part);
    for (const ExprPtr& argument : part->arguments) pending.push_back(argument.get());
  }
}

bool IsReference(const Expr& expr) {
  return expr.kind == Expr::Kind::kColumn ||
         (expr.kind == Expr::Kind::kField && IsReference(*expr.arguments[0]));
}

ExprPtr ColumnOf(const Schema& schema, uint32_t index) {
  return ColumnRef(index, schema[index].type);
}

std::vector<ExprPtr> ColumnsOf(const Schema& schema) {
  std::vector<ExprPtr> columns;
  for (uint32_t i = 0; i < schema.size(); ++i) columns.push_back(ColumnOf(schema, i));
  return columns;
}

}  // namespace weir::planner
