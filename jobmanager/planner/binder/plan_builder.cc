#include "jobmanager/planner/binder/plan_builder.h"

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
