#include "common/expr/fault_message.h"

#include "common/base/text.h"
#include "common/data/value_text.h"
#include "common/expr/coercion.h"
#include "common/expr/function.h"

namespace weir::expr {
namespace {

std::string ValuesText(std::span<const ColumnPtr> values, size_t row) {
  std::string all;
  for (const ColumnPtr& column : values) {
    std::string text;
    AppendText(*column, row & IndexMask(*column), text);
    const bool has_text = column->layout() == Layout::kString || column->layout() == Layout::kRow;
    all.append(all.empty() ? "" : " and ").append(has_text ? Quoted(text) : text);
  }
  return all;
}

std::string OverflowAdvice(const Expr& call) {
  const Type& type = call.type;
  if (IsDatetime(type)) return "the result is outside the years 0001 to 9999";
  const std::string overflow = "overflow, the result does not fit " + NameOf(type);
  if (call.function == "CAST") return overflow + "; CAST to a wider type, or use TRY_CAST for NULL";
  if (!type.IsNumeric()) return overflow;
  const char* wider = type.id() == TypeId::kDecimal  ? "DOUBLE, or to a DECIMAL of a smaller scale"
                      : type.id() == TypeId::kBigInt ? "DECIMAL(38, 0)"
                                                     : "BIGINT";
  return fmt::format("{}; CAST an operand to {}", overflow, wider);
}

std::string Advice(Fault fault, const Expr& call) {
  switch (fault) {
    case Fault::kOverflow:
      return OverflowAdvice(call);
    case Fault::kDivisionByZero:
      return "division by zero; divide by NULLIF(divisor, 0) for NULL";
    case Fault::kMalformed:
      return fmt::format("not a valid {}; use TRY_CAST for NULL", NameOf(call.type));
    case Fault::kTooLong:
      return fmt::format("the result would be longer than {} MiB", kMaxResultBytes >> 20);
    case Fault::kTooCostly:
      return "the regular expression backtracks too much; without lookaround, backreferences and "
             "possessive quantifiers it never does";
    default:
      return fmt::format("expected {}", call.overload->usage);
  }
}

}  // namespace

Error FaultError(Fault fault, const Expr& call, const Schema& input,
                 std::span<const ColumnPtr> values, size_t row) {
  return Invalid("cannot compute {} for {}: {}", ToSql(call, input), ValuesText(values, row),
                 Advice(fault, call));
}

}  // namespace weir::expr
