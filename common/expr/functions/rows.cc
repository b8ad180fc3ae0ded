#include <algorithm>

#include "common/expr/functions/families.h"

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

// ROW(r, r) doubles a type, so a short script could ask for one that nothing can walk.
void CheckSize(const Type& type, int depth, int& fields) {
  constexpr int kMostFields = 10'000;
  constexpr int kMostLevels = 32;
  if (depth > kMostLevels || fields > kMostFields) {
    throw Invalid("a ROW holds at most {} fields in {} levels", kMostFields, kMostLevels);
  }
  for (const Field& field : type.fields()) CheckSize(field.type, depth + 1, ++fields);
}

std::optional<Type> RowRule(Arguments& arguments) {
  if (arguments.empty()) return std::nullopt;
  std::vector<Field> fields;
  for (const ExprPtr& argument : arguments) {
    fields.push_back({fmt::format("EXPR${}", fields.size()), argument->type});
  }
  const Type type = Type::Row(std::move(fields));
  int count = 0;
  CheckSize(type, 0, count);
  return type.NotNull();
}

}  // namespace

void AddRows(Registry& registry) {
  registry.Add({"ROW", "ROW(value, ...)", "A row of the values.", RowRule,
                [](const Expr&) -> KernelPtr { return std::make_unique<RowKernel>(); }});
}

}  // namespace weir::expr
