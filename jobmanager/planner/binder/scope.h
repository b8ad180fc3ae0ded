#pragma once

#include <optional>
#include <span>
#include <string>

#include "jobmanager/planner/binder/names.h"
#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// The columns that an expression can name.
class Scope {
 public:
  // `table` is the name that may qualify them, or empty. `description` is for messages.
  Scope(Schema columns, std::string table, std::string description);

  const Schema& columns() const { return columns_; }
  bool HasColumn(const sql::Name& name) const { return index_.Find(name).has_value(); }

  // A column, perhaps with its table before it and fields after it.
  ExprPtr Resolve(std::span<const sql::Name> path) const;
  // The name under which the value of Resolve was declared.
  std::string NameOf(const Expr& reference) const;
  // What `*` or `path.*` stands for.
  Projection Expand(std::span<const sql::Name> path) const;

 private:
  // How many names at the start of `path` spell the table's.
  size_t CountTableNames(std::span<const sql::Name> path) const;

  Schema columns_;
  NameIndex index_;
  std::string table_;
  std::string description_;
};

ExprPtr ResolveField(ExprPtr row, const sql::Name& field);

}  // namespace weir::planner
