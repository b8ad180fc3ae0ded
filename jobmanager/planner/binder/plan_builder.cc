#include "jobmanager/planner/binder/plan_builder.h"

#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/planner/recognition/recognition.h"
#include "jobmanager/sql/limits.h"

namespace weir::planner {

NodePtr PlanBuilder::Add(Operator op, std::vector<NodePtr> inputs, const sql::Span& span) {
  NodePtr node = MakeNode(std::move(op), std::move(inputs), span);
  CheckColumnCount(node->schema.size(), span);
  CountTerms(node->schema.size() * node->inputs.size(), span);
  if (++nodes_ > kMaxNodes) {
    throw InvalidAt(span, "the statement needs more than {} operators", kMaxNodes);
  }
  if (node->depth > kMaxDepth) {
    throw InvalidAt(span, "the statement chains more than {} operators", kMaxDepth);
  }
  return node;
}

NodePtr PlanBuilder::AddFilter(NodePtr rows, std::vector<ExprPtr> conditions,
                               const sql::Span& span) {
  rows = AbsorbConditions(rows, conditions, std::bind_front(&PlanBuilder::Add, this));
  if (conditions.empty()) return rows;
  // Apart from any projection, so that queries with the same filter share it.
  return Add(Calc{Projection::Of(rows->schema), Conjunction(std::move(conditions))}, {rows}, span);
}

void PlanBuilder::CountTerms(size_t terms, const sql::Span& span) {
  terms_ += terms;
  if (terms_ > kMaxTerms) {
    throw InvalidAt(span, "written out, the statement has more than {} columns and terms",
                    kMaxTerms);
  }
}

void CheckColumnCount(size_t columns, const sql::Span& span) {
  if (columns > sql::kMaxColumns) {
    throw InvalidAt(span, "there are more than {} columns or fields", sql::kMaxColumns);
  }
}

}  // namespace weir::planner
