#pragma once

#include <vector>

#include "jobmanager/planner/binder/watermarks.h"

namespace weir::planner {

// Binds the SELECT list and QUALIFY, and the OVER calls in them. Such a call is first an imagined
// column, far beyond those of the input, and gets its place when Plan has added its operator.
class OutputBinder : public RowBinder {
 public:
  // All three must outlive it.
  OutputBinder(const sql::Select& select, const Scope& scope, PlanBuilder& builder)
      : RowBinder(scope, builder, "SELECT"), select_(select) {}

  void BindOutput();
  // The result, from the rows that the expressions are over.
  NodePtr Plan(NodePtr rows, const sql::Span& span);

  const Projection& columns() const { return columns_; }

 protected:
  static constexpr uint32_t kFirstRank = 1U << 30;

  const sql::Select& select() const { return select_; }
  // Calls `visit` on all that has been bound, each with its place. It may replace them.
  void ForEachOutput(const std::function<void(ExprPtr&, const sql::Span&)>& visit);
  void AddHiddenColumn(ExprPtr value, const sql::Span& span);

  ExprPtr BindSpecial(const sql::Expression& expression) override;

 private:
  struct Ranking {
    Over over;                    // Its columns are positions in `values`.
    std::vector<ExprPtr> values;  // The partition keys, then the sort keys.
    sql::Span span;
  };

  void BindSelectList();
  ExprPtr BindOver(const sql::Expression& call);
  NodePtr AddRanking(const NodePtr& rows, Ranking ranking);

  const sql::Select& select_;
  Projection columns_;
  std::vector<sql::Span> spans_;  // One per column.
  ExprPtr qualify_;
  std::vector<Ranking> rankings_;
  bool in_qualify_ = false;
};

}  // namespace weir::planner
