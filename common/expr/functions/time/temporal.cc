#include "common/expr/functions/time/temporal.h"

#include "common/expr/functions/families.h"

namespace weir::expr {

bool Temporal(ExprPtr& argument) {
  if (argument->type.id() == TypeId::kNull) argument = NullLiteral(Type::Timestamp(3));
  return IsTemporal(argument->type);
}

bool AnyTimestamp(ExprPtr& argument) { return Temporal(argument) && argument->type.IsTimestamp(); }

void AddTemporal(Registry& registry) {
  for (const auto add : {AddClock, AddTimeArithmetic, AddExtraction, AddTimeRounding,
                         AddTimeFormatting, AddEpochConversion, AddTimeParsing}) {
    add(registry);
  }
}

}  // namespace weir::expr
