#include "jobmanager/planner/binder/scope.h"

#include <absl/strings/match.h>

#include "common/base/text.h"
#include "jobmanager/planner/binder/catalog.h"
#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {

Scope::Scope(Schema columns, std::string table, std::string description)
    : columns_(std::move(columns)),
      index_(columns_),
      table_(std::move(table)),
      description_(std::move(description)) {}

size_t Scope::CountTableNames(std::span<const sql::Name> path) const {
  const size_t qualifiers = CountQualifiers(path);
  const std::string& name = path[qualifiers].text;
  const bool matches =
      name == table_ || (absl::EqualsIgnoreCase(name, table_) && !index_.HasExactly(name));
  return matches ? qualifiers + 1 : 0;
}

ExprPtr Scope::Resolve(std::span<const sql::Name> path) const {
  const size_t table_names = CountTableNames(path);
  // In `a.b`, a ROW column `a` counts only if the table `a` has no column `b`.
  if (table_names > 0 && table_names < path.size() &&
      (HasColumn(path[table_names]) || !HasColumn(path[0]))) {
    path = path.subspan(table_names);
  } else if (path.size() > 1 && !HasColumn(path[0])) {
    std::vector<std::string> names = index_.names();
    if (!table_.empty()) names.push_back(table_);
    throw InvalidAt(path[0].span, "no table or column {} in this query{}", Quoted(path[0].text),
                    DidYouMean(path[0].text, names));
  }
  ExprPtr value = ColumnOf(columns_, index_.Get(path[0], "column", description_));
  for (const sql::Name& field : path.subspan(1)) value = ResolveField(std::move(value), field);
  return value;
}

std::string Scope::NameOf(const Expr& reference) const {
  if (reference.kind == Expr::Kind::kColumn) return columns_[reference.index].name;
  return reference.arguments[0]->type.fields()[reference.index].name;
}

Projection Scope::Expand(std::span<const sql::Name> path) const {
  if (path.empty() || CountTableNames(path) == path.size()) return Projection::Of(columns_);
  if (path.size() == 1 && !HasColumn(path[0])) {
    throw InvalidAt(path[0].span, "no table {} in this query{}", Quoted(path[0].text),
                    DidYouMean(path[0].text, {&table_, 1}));
  }
  const ExprPtr row = Resolve(path);
  if (row->type.id() != TypeId::kRow) {
    throw InvalidAt(path.back().span, "{} is neither a table nor a ROW", Quoted(path.back().text));
  }
  Projection fields;
  for (uint32_t i = 0; i < row->type.fields().size(); ++i) {
    fields.Add(row->type.fields()[i].name, FieldOf(row, i));
  }
  return fields;
}

ExprPtr ResolveField(ExprPtr row, const sql::Name& field) {
  if (row->type.id() != TypeId::kRow) {
    throw InvalidAt(field.span, "no field {}: the value is {}, not a ROW", Quoted(field.text),
                    row->type.ToString());
  }
  const uint32_t index = NameIndex(row->type.fields()).Get(field, "field", "the ROW");
  return FieldOf(std::move(row), index);
}

}  // namespace weir::planner
