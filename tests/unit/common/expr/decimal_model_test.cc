#include <boost/multiprecision/cpp_int.hpp>
#include <random>

#include "tests/unit/common/expr/support.h"

namespace weir::testing {
namespace {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

Big Ten(int exponent) { return pow(Big(10), exponent); }

struct Operand {
  Type type;
  Big unscaled;
};

Operand RandomOperand(std::mt19937& random) {
  const int precision = random() % 3 == 0 ? 38 : 1 + static_cast<int>(random() % 38);
  Operand operand{Type::Decimal(precision, static_cast<int>(random() % (precision + 1)))};
  const int digits = random() % 2 == 0 ? precision : static_cast<int>(random() % (precision + 1));
  const int style = static_cast<int>(random() % 4);  // Nines and fives provoke carries and ties.
  for (int i = 0; i < digits; ++i) {
    operand.unscaled = operand.unscaled * 10 + (style == 0   ? 9
                                                : style == 1 ? 5 * (random() % 2)
                                                             : random() % 10);
  }
  if (random() % 2 == 0) operand.unscaled = -operand.unscaled;
  return operand;
}

std::string TextOf(const Big& unscaled, int scale) {
  return fmt::format("{}e-{}", unscaled.str(), scale);
}

// Computes the exact fraction, and rounds it once.
std::string Model(char operation, const Operand& left, const Operand& right, const Type& type) {
  const Big a = left.unscaled * Ten(right.type.scale());
  const Big b = right.unscaled * Ten(left.type.scale());
  if (b == 0 && (operation == '/' || operation == '%')) return "error";
  Big denominator = Ten(left.type.scale() + right.type.scale());
  Big numerator = a + b;
  if (operation == '-') numerator = a - b;
  if (operation == '*') numerator = left.unscaled * right.unscaled;
  if (operation == '%') numerator = a % b;
  if (operation == '/') std::tie(numerator, denominator) = std::pair(a * b.sign(), abs(b));
  const Big magnitude = (2 * abs(numerator) * Ten(type.scale()) + denominator) / (2 * denominator);
  if (magnitude >= Ten(type.precision())) return "error";
  const auto column = ColumnOf(type, {TextOf(magnitude * numerator.sign(), type.scale())});
  return RowsOf({.size = 1, .columns = {column}}).front();
}

TEST(DecimalArithmetic, AgreesWithBigIntegers) {
  std::mt19937 random(1);
  for (int i = 0; i < 10'000; ++i) {
    const Operand left = RandomOperand(random);
    const Operand right = RandomOperand(random);
    const char operation = "+-*/%"[i % 5];
    const ExprPtr call =
        Call({&operation, 1}, {Literal(TextOf(left.unscaled, left.type.scale()), left.type),
                               Literal(TextOf(right.unscaled, right.type.scale()), right.type)});
    const std::string outcome = Outcome([&] { return Evaluate({}, call, {.size = 1}).front(); });
    ASSERT_EQ(outcome.substr(0, outcome.find(':')), Model(operation, left, right, call->type))
        << ToSql(*call, {}) << " of " << left.type.ToString() << " and " << right.type.ToString();
  }
}

}  // namespace
}  // namespace weir::testing
