// CURRENT_WATERMARK(t) is a hidden column, which the scan of t fills for each row.
#pragma once

#include "jobmanager/planner/binder/expression_binder.h"

namespace weir::planner {

// Adds to `from` the columns that the calls in the clauses of `select` stand for.
void AddWatermarkColumns(const sql::Select& select, Relation& from, PlanBuilder& builder);

// Binds the expressions of a SELECT for which that was done.
class RowBinder : public ExpressionBinder {
 public:
  using ExpressionBinder::ExpressionBinder;

 protected:
  ExprPtr BindSpecial(const sql::Expression& expression) override;
};

}  // namespace weir::planner
