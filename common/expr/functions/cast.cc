// CAST and TRY_CAST.

#include "common/expr/functions/cast.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "common/data/calendar.h"
#include "common/data/decimal.h"
#include "common/data/number_text.h"
#include "common/data/time_text.h"
#include "common/data/value_text.h"
#include "common/expr/coercion.h"
#include "common/expr/function.h"
#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/utf8.h"
#include "common/expr/vectorize.h"

namespace weir {
namespace expr {
namespace {

class SameValuesKernel final : public StrictKernel {
 public:
  SameValuesKernel() : StrictKernel({}) {}
  ColumnPtr Apply(const Type&, std::span<const ColumnPtr> arguments, Failure&) override {
    return arguments.front();
  }
};

class AllNullKernel final : public StrictKernel {
 public:
  AllNullKernel() : StrictKernel({}) {}
  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments, Failure&) override {
    return Column::MakeNulls(result, arguments.front()->size());
  }
};

bool IsPadded(const Type& type) {
  return type.id() == TypeId::kChar || type.id() == TypeId::kBinary;
}

// Cuts text or bytes to the type's length, and pads a CHAR with blanks and a BINARY with zeros.
void FitLength(const Type& type, std::string& text) {
  const auto length = static_cast<size_t>(type.precision());
  if (!IsPadded(type) && text.size() <= length) return;
  if (!type.IsText()) return text.resize(length);
  size_t end = 0;
  size_t count = 0;
  for (; end < text.size() && count < length; ++count) end = NextCodePoint(text, end);
  text.resize(end);
  if (type.id() == TypeId::kChar) text.append(length - count, ' ');
}

// Puts U+FFFD in place of each broken UTF-8 sequence.
void RepairUtf8(std::string& text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  std::string repaired;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(bytes + at, std::ssize(text) - at, &code_point);
    if (size > 0) {
      at += size;
      continue;
    }
    repaired.append(text, copied, at - copied).append("\uFFFD");
    const size_t announced = bytes[at] > 0xF4    ? 1
                             : bytes[at] >= 0xF0 ? 4
                             : bytes[at] >= 0xE0 ? 3
                                                 : 1;
    copied = at = std::min(NextCodePoint(text, at), at + announced);
  }
  if (copied > 0) text = repaired.append(text, copied);
}

bool HoldsBytes(const Type& type) {
  return type.IsBinary() || std::ranges::any_of(type.fields(), HoldsBytes, &Field::type);
}

class ToStringKernel final : public LoopKernel {
 public:
  explicit ToStringKernel(bool decodes) : LoopKernel(Traits{}), decodes_(decodes) {}

 private:
  bool Fill(std::span<const ColumnPtr> arguments, Column& result, std::span<Fault>) override {
    for (size_t row = 0; row < result.size(); ++row) {
      if (arguments.front()->IsNull(row)) continue;
      text_.clear();
      AppendText(*arguments.front(), row, text_);
      if (decodes_) RepairUtf8(text_);
      FitLength(result.type(), text_);
      result.MutableValues<StringRef>()[row] = result.Store(text_);
    }
    return false;
  }

  bool decodes_;
  std::string text_;
};

class FromTextKernel final : public LoopKernel {
 public:
  explicit FromTextKernel(const Type& type)
      : LoopKernel({.can_fail = true}), parse_(ParserFor(type)) {}

 private:
  bool Fill(std::span<const ColumnPtr> arguments, Column& result,
            std::span<Fault> faults) override {
    const auto texts = arguments.front()->Values<StringRef>();
    bool has_faults = false;
    for (size_t row = 0; row < texts.size(); ++row) {
      const std::string_view text = texts[row].view();
      faults[row] = parse_(text, result, row) ? Fault::kNone : Retry(TrimBlanks(text), result, row);
      has_faults |= faults[row] != Fault::kNone;
    }
    return has_faults;
  }

  // CAST reads more than the formats do: '1.9' as 1, Java's '1.5f', an hour as a TIME, and a
  // timestamp, a month or a year as a DATE.
  Fault Retry(std::string_view text, Column& result, size_t row) {
    const Type& type = result.type();
    const auto read = [&](std::string_view other) {
      return parse_(other, result, row) ? Fault::kNone : Fault::kMalformed;
    };
    if (type.id() == TypeId::kDate) return read(DateOf(text));
    if (type.id() == TypeId::kTime) return read(completed_.assign(text).append(":0"));
    if (type.IsFloating() && HasFloatSuffix(text)) return read(text.substr(0, text.size() - 1));
    double number = 0;
    if (!IsExact(type) || !ParseDouble(text, number) || !std::isfinite(number)) {
      return Fault::kMalformed;
    }
    if (!type.IsInteger()) return Fault::kOverflow;
    if (text.find_first_of("eE") != std::string_view::npos) return Fault::kMalformed;
    const std::string_view whole = text.substr(0, text.find('.'));
    const bool is_zero = whole.empty() || !IsDigit(whole.back());
    return OverflowIf(!is_zero && !parse_(whole, result, row));
  }

  static bool HasFloatSuffix(std::string_view text) {
    return text.size() > 1 && IsDigit(text[text.size() - 2]) &&
           text.find_last_of("fFdD") == text.size() - 1;
  }

  std::string_view DateOf(std::string_view text) {
    int64_t micros = 0;
    if (ParseTimestamp(text, 0, micros)) return text.substr(0, text.find_first_of(" Tt"));
    return completed_.assign(text).append(text.find('-') == std::string_view::npos ? "-1-1" : "-1");
  }

  ValueParser parse_;
  std::string completed_;
};

StrictKernelPtr StringCast(const Type& from, const Type& to) {
  if (from.layout() != Layout::kString && !to.IsText()) return nullptr;
  if (HasSameValues(from, to) && !IsPadded(to) && from.precision() <= to.precision()) {
    return std::make_unique<SameValuesKernel>();
  }
  return std::make_unique<ToStringKernel>(to.IsText() && HoldsBytes(from));
}

StrictKernelPtr ExactCast(const Type& from, const Type& to) {
  const int from_scale = from.scale();
  const int whole = AsDecimal(from).precision() - from_scale;
  if (to.IsFloating()) {
    return Vectorize([from_scale, single = to.id() == TypeId::kFloat](Int128 value) -> double {
      const auto narrow = static_cast<int64_t>(value);
      if (from_scale == 0 && narrow == value) {
        return single ? static_cast<float>(narrow) : static_cast<double>(narrow);
      }
      const double nearest = DecimalToDouble(value, from_scale);
      return single ? static_cast<float>(nearest) : nearest;
    });
  }
  if (to.IsInteger()) {
    const bool fits = from.IsInteger() ? from.id() <= to.id() : whole < AsDecimal(to).precision();
    return Vectorize(
        [unit = PowerOfTen(from_scale),
         range = RangeOf(to.id())](Int128 value) -> Checked<int64_t> {
          if (unit != 1) value /= unit;
          return {static_cast<int64_t>(value), OverflowIf(value < range.min || value > range.max)};
        },
        !fits);
  }
  if (to.scale() >= from_scale && whole <= to.precision() - to.scale()) {
    return Vectorize(
        [factor = PowerOfTen(to.scale() - from_scale)](Int128 value) { return value * factor; });
  }
  return Vectorize([from_scale, to](Int128 value) -> Checked<Int128> {
    const auto scaled = Rescale(value, from_scale, to.precision(), to.scale());
    return {scaled.value_or(0), OverflowIf(!scaled)};
  });
}

StrictKernelPtr FloatingCast(const Type& to) {
  if (to.IsFloating()) {
    return Vectorize([single = to.id() == TypeId::kFloat](double value) -> double {
      return single ? static_cast<float>(value) : value;
    });
  }
  if (to.IsInteger()) {
    return Vectorize([end = -static_cast<double>(RangeOf(to.id()).min)](double value) {
      const bool fits = std::trunc(value) >= -end && value < end;
      return Checked<int64_t>{fits ? static_cast<int64_t>(value) : 0, OverflowIf(!fits)};
    });
  }
  return Vectorize([to](double value) -> Checked<Int128> {
    const auto scaled = DoubleToDecimal(value, to.precision(), to.scale());
    return {scaled.value_or(0), OverflowIf(!scaled)};
  });
}

StrictKernelPtr BooleanToNumber(const Type& to) {
  if (to.IsFloating()) return Vectorize([](bool value) { return value ? 1.0 : 0.0; });
  const bool holds_one = AsDecimal(to).precision() > to.scale();
  return Vectorize(
      [one = PowerOfTen(to.scale()), holds_one](bool value) {
        return Checked<Int128>{value ? one : 0, OverflowIf(value && !holds_one)};
      },
      !holds_one);
}

StrictKernelPtr NumberToBoolean(const Type& from) {
  if (from.IsFloating()) return Vectorize([](double value) { return value != 0; });
  return Vectorize([](Int128 value) { return value != 0; });
}

StrictKernelPtr ScalarCast(const Type& from, const Type& to) {
  if (to.layout() == Layout::kString) return StringCast(from, to);
  if (from.IsText()) return std::make_unique<FromTextKernel>(to);
  if (from.IsNumeric() && to.IsNumeric()) {
    return from.IsFloating() ? FloatingCast(to) : ExactCast(from, to);
  }
  if (from.id() == TypeId::kBoolean && to.IsNumeric()) return BooleanToNumber(to);
  if (from.IsNumeric() && to.id() == TypeId::kBoolean) return NumberToBoolean(from);
  // The number counts milliseconds or months.
  if (from.IsInteger() && IsInterval(to)) return Vectorize([](int64_t count) { return count; });
  return nullptr;
}

std::string_view Advice(const Type& from, const Type& to) {
  if (from.IsNumeric() && to.IsTimestamp()) return "; use TO_TIMESTAMP_LTZ(number, precision)";
  if (from.IsTimestamp() && to.IsNumeric()) return "; use TIMESTAMPDIFF or EXTRACT(EPOCH FROM ...)";
  return "";
}

KernelPtr KernelOfCall(const Expr& call, const EvaluationContext& context) {
  const Type& from = call.arguments.front()->type;
  KernelPtr kernel = CastKernel(from, call.type, call.function == "TRY_CAST", context);
  if (kernel) return kernel;
  throw Invalid("cannot cast {} to {}{}", NameOf(from), NameOf(call.type), Advice(from, call.type));
}

// A cast keeps NULLs, so a field that may hold one stays nullable.
Type WithNullableFieldsOf(const Type& from, const Type& to) {
  if (!to.IsNested() || from.fields().size() != to.fields().size()) return to;
  std::vector<Field> fields(to.fields().begin(), to.fields().end());
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& source = from.fields()[i].type;
    Type& target = fields[i].type;
    target =
        WithNullableFieldsOf(source, target).WithNullable(source.nullable() || target.nullable());
  }
  return WithFields(to, std::move(fields));
}

ExprPtr MakeCast(const Function& function, ExprPtr operand, const Type& type) {
  if (operand->type.id() == TypeId::kNull) return NullLiteral(type);
  Type target = WithNullableFieldsOf(operand->type, type);
  if (operand->type.NotNull() == target.NotNull()) return operand;
  return MakeCall(function, std::move(target), {std::move(operand)});
}

}  // namespace

StrictKernelPtr CastKernel(const Type& from, const Type& to, bool null_on_fault,
                           const EvaluationContext& context) {
  StrictKernelPtr kernel;
  if (from.NotNull() == to.NotNull()) {
    kernel = std::make_unique<SameValuesKernel>();
  } else if (from.id() == TypeId::kNull) {
    kernel = std::make_unique<AllNullKernel>();
  } else if (to.IsNested()) {
    kernel = NestedCast(from, to, null_on_fault, context);
  } else if (to.id() != TypeId::kNull) {
    kernel = TemporalCast(from, to, context);
    if (!kernel) kernel = ScalarCast(from, to);
  }
  if (kernel && to.IsText() && HoldsInstants(from)) {
    kernel = OnWallClock(std::move(kernel), context.zone());
  }
  if (kernel && null_on_fault) kernel->GiveNullOnFault();
  return kernel;
}

}  // namespace expr

// These take a type, which a call by name cannot pass, so they are not in the registry.

ExprPtr Cast(ExprPtr operand, const Type& type) {
  static const Function kCast = {"CAST", "CAST(value AS type)", "The value in another type.",
                                 nullptr, expr::KernelOfCall};
  return expr::MakeCast(kCast, std::move(operand), type);
}

ExprPtr TryCast(ExprPtr operand, const Type& type) {
  static const Function kTryCast = {"TRY_CAST", "TRY_CAST(value AS type)",
                                    "Like CAST, but NULL where that fails.", nullptr,
                                    expr::KernelOfCall};
  return expr::MakeCast(kTryCast, std::move(operand), type);
}

}  // namespace weir
