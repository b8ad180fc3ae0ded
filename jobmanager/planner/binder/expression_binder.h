#pragma once

#include <string_view>

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// Resolves the names in expressions and types them. Errors point at the part that is at fault.
class ExpressionBinder {
 public:
  // `clause` names the place for messages, as in "aggregates cannot be used in WHERE". All three
  // must outlive the binder.
  ExpressionBinder(const Scope& scope, PlanBuilder& builder, std::string_view clause)
      : scope_(scope), builder_(builder), clause_(clause) {}
  virtual ~ExpressionBinder() = default;

  ExprPtr Bind(const sql::Expression& expression);
  // Requires BOOLEAN.
  ExprPtr BindCondition(const sql::Expression& expression, std::string_view clause);

 protected:
  // These two are refused, except in the output of an aggregation.
  virtual ExprPtr BindAggregate(const sql::Expression& call);
  virtual ExprPtr BindWindowProperty(const sql::Expression& call);
  virtual ExprPtr BindPath(const sql::Expression& path);

  const Scope& scope() const { return scope_; }
  PlanBuilder& builder() const { return builder_; }

 private:
  ExprPtr BindUnplaced(const sql::Expression& expression);
  ExprPtr BindCall(const sql::Expression& call);
  ExprPtr BindSimpleCase(const sql::Expression& expression);
  ExprPtr Compare(std::string_view comparison, const ExprPtr& left, const sql::Expression& right);

  const Scope& scope_;
  PlanBuilder& builder_;
  std::string_view clause_;
};

bool HasAggregate(const sql::Expression& expression);

}  // namespace weir::planner
