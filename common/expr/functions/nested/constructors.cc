// ROW(...), ARRAY[...] and MAP[...].

#include <algorithm>

#include "common/expr/coercion.h"
#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

class RowKernel final : public Kernel {
 public:
  ColumnPtr Run(const Type& result, Operands& operands) override {
    std::vector<ColumnPtr> fields;
    size_t rows = 1;
    for (size_t i = 0; i < operands.count(); ++i) {
      rows = std::max(rows, fields.emplace_back(operands.Evaluate(i))->size());
    }
    for (ColumnPtr& field : fields) field = Broadcast(field, rows);
    return Column::MakeRow(result, rows, std::move(fields));
  }
};

std::optional<Type> RowRule(Arguments& arguments) {
  if (arguments.empty()) return std::nullopt;
  std::vector<Field> fields;
  for (const ExprPtr& argument : arguments) {
    fields.push_back({fmt::format("EXPR${}", fields.size()), argument->type});
  }
  return WithinLimits(Type::Row(std::move(fields))).NotNull();
}

std::optional<Type> ArrayRule(Arguments& arguments) {
  const auto element = arguments.empty() ? std::nullopt : Unify(arguments);
  if (!element) return std::nullopt;
  return WithinLimits(Type::Array(*element)).NotNull();
}

std::optional<Type> MapRule(Arguments& arguments) {
  if (arguments.empty() || arguments.size() % 2 != 0) return std::nullopt;
  std::vector<Type> types;
  for (const size_t first : {0, 1}) {
    Arguments half;
    for (size_t i = first; i < arguments.size(); i += 2) half.push_back(arguments[i]);
    const auto type = Unify(half);
    if (!type) return std::nullopt;
    types.push_back(*type);
    for (size_t i = 0; i < half.size(); ++i) arguments[first + 2 * i] = half[i];
  }
  return WithinLimits(Type::Map(types[0], types[1])).NotNull();
}

Fault MakeMap(const ArgumentRow& in, ColumnBuilder& out) {
  for (size_t i = 0; i < in.count(); ++i) out.field(i % 2).AddFrom(in.column(i), in.index(i));
  out.Close();
  return Fault::kNone;
}

}  // namespace

void AddConstructors(Registry& registry) {
  registry.Add({"ROW", "ROW(value, ...)", "A row of the values.", RowRule,
                [](const Expr&) { return std::make_unique<RowKernel>(); }});
  registry.Add({"ARRAY", "ARRAY[value, ...]", "An array of values that have a common type.",
                ArrayRule, Picking<PickAll, 0, Sources::kAll>});
  registry.Add({"MAP", "MAP[key, value, ...]", "A map. A key that is repeated has its last value.",
                MapRule, [](const Expr&) { return RowByRowWithNulls(MakeMap); }});
}

}  // namespace weir::expr
