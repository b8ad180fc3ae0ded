// PRINTF, with the formats of java.util.Formatter.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <cmath>

#include "common/data/number_text.h"
#include "common/data/value_text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/math/digits.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"
#include "common/expr/prepared.h"

namespace weir::expr {
namespace {

using std::string_view;

// %[argument$][flags][width][.precision]conversion, and the text before it.
struct Directive {
  bool Has(char flag) const { return flags.find(flag) != kNotFound; }

  std::string before;
  size_t argument = 0;  // Counting from 1; 0 for none.
  std::string flags;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char conversion = 0;  // In lower case.
  bool upper = false;
};

// The flags that a conversion takes, or nothing if there is no such conversion.
std::optional<string_view> FlagsFor(char conversion) {
  switch (conversion) {
    case 'b':
    case 'B':
    case 's':
    case 'S':
    case 'c':
    case 'C':
      return "-<";
    case 'd':
    case 'g':
    case 'G':
      return "-<+ 0,(";
    case 'o':
    case 'x':
    case 'X':
      return "-<#0";
    case 'e':
    case 'E':
      return "-<#+ 0(";
    case 'f':
      return "-<#+ 0,(";
    case '%':
      return "-";
    case 'n':
      return "";
    case 'a':
    case 'A':
    case 'h':
    case 'H':
    case 't':
    case 'T':
      throw NotImplemented("%{} in PRINTF", conversion);
    default:
      return std::nullopt;
  }
}

class Format {
 public:
  explicit Format(string_view text) {
    for (size_t found = 0; valid_ && (found = text.find('%')) != kNotFound;) {
      directives_.push_back({.before = std::string(text.substr(0, found))});
      text.remove_prefix(found + 1);
      valid_ = Read(text, directives_.back());
    }
    end_ = text;
  }

  bool valid() const { return valid_; }
  std::span<const Directive> directives() const { return directives_; }
  string_view end() const { return end_; }

 private:
  static string_view TakeAnyOf(string_view characters, string_view& text) {
    const string_view taken = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(taken.size());
    return taken;
  }

  static std::optional<int64_t> TakeNumber(string_view& text) {
    int64_t number = 0;
    if (!ParseInteger(TakeAnyOf("0123456789", text), RangeOf(TypeId::kInt), number)) return {};
    return number;
  }

  bool Read(string_view& text, Directive& out) {
    string_view ahead = text;
    std::optional<int64_t> index = TakeNumber(ahead);
    if (!ahead.starts_with('$')) index.reset();
    if (index) text = ahead.substr(1);
    out.flags = TakeAnyOf("-<#+ 0,(", text);
    out.width = TakeNumber(text).value_or(0);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      out.precision = TakeNumber(text);
      if (!out.precision) return false;
    }
    const auto allowed = text.empty() ? std::nullopt : FlagsFor(text.front());
    if (!allowed || out.flags.find_first_not_of(*allowed) != kNotFound) return false;
    out.conversion = absl::ascii_tolower(text.front());
    out.upper = out.conversion != text.front();
    text.remove_prefix(1);
    if (out.conversion != '%' && out.conversion != 'n') {
      out.argument = last_ = out.Has('<') ? last_ : index ? *index : ++next_;
      if (out.argument == 0) return false;
    }
    return IsConsistent(out);
  }

  static bool IsConsistent(const Directive& directive) {
    const int alignments = directive.Has('-') + directive.Has('0');
    return alignments <= (directive.width > 0) && !(directive.Has('+') && directive.Has(' ')) &&
           (!directive.precision || string_view("bsefg").find(directive.conversion) != kNotFound);
  }

  std::vector<Directive> directives_;
  std::string end_;
  size_t next_ = 0;
  size_t last_ = 0;
  bool valid_ = true;
};

// Writes one value, but for padding it with spaces.
class ValueFormatter {
 public:
  ValueFormatter(const Directive& directive, std::string& out) : directive_(directive), out_(out) {}

  // Returns false if the conversion does not take the type.
  bool Write(const Type& type, const Column& column, size_t row) {
    const char conversion = directive_.conversion;
    if (conversion == 'b' || conversion == 's' || column.IsNull(row)) {
      WriteText(type, column, row);
      return true;
    }
    if (conversion == 'e' || conversion == 'f' || conversion == 'g') {
      if (type.IsFloating()) WriteDouble(column.Values<double>()[row]);
      if (type.id() == TypeId::kDecimal) WriteDecimal(column, row);
      return type.IsFloating() || type.id() == TypeId::kDecimal;
    }
    return type.IsInteger() && WriteInteger(type, column.Values<int64_t>()[row]);
  }

 private:
  void WriteText(const Type& type, const Column& column, size_t row) {
    const bool is_boolean = type.id() == TypeId::kBoolean;
    if (column.IsNull(row)) {
      out_ = directive_.conversion == 'b' ? "false" : "null";
    } else if (is_boolean || directive_.conversion == 'b') {
      out_ = !is_boolean || column.Values<bool>()[row] ? "true" : "false";
    } else {
      AppendText(column, row, out_);
    }
    if (directive_.precision) out_.resize(FirstCodePoints(out_, *directive_.precision).size());
  }

  bool WriteInteger(const Type& type, int64_t value) {
    if (directive_.conversion == 'c') {
      if (value < 0 || value > kLastCodePoint) return false;
      AppendCodePoint(IsSurrogate(value) ? '?' : value, out_);
      return true;
    }
    const auto bits = static_cast<uint64_t>(value);
    if (directive_.conversion == 'd') {
      out_ = fmt::to_string(value < 0 ? 0 - bits : bits);
      AddSign(value < 0);
      return true;
    }
    const uint64_t own_bits = bits & (static_cast<uint64_t>(RangeOf(type.id()).max) * 2 + 1);
    const bool octal = directive_.conversion == 'o';
    out_ = octal ? fmt::format("{:o}", own_bits) : fmt::format("{:x}", own_bits);
    Enclose(!directive_.Has('#') ? "" : octal ? "0" : "0x", "");
    return true;
  }

  void WriteDouble(double value) {
    if (std::isfinite(value)) return WriteDigits(Digits(value), std::signbit(value));
    out_ = std::isnan(value) ? "NaN" : "Infinity";
    pads_with_zeros_ = false;
    if (std::isinf(value)) AddSign(value < 0);
  }

  void WriteDecimal(const Column& column, size_t row) {
    AppendText(column, row, out_);
    WriteDigits(Digits(out_), out_.starts_with('-'));
  }

  void WriteDigits(Digits digits, bool negative) {
    int64_t decimals = directive_.precision.value_or(6);
    bool scientific = directive_.conversion == 'e';
    if (directive_.conversion == 'g') {
      const int64_t significant = std::max<int64_t>(decimals, 1);
      digits.RoundAt(digits.exponent() + 1 - significant);
      scientific = digits.exponent() < -4 || digits.exponent() >= significant;
      decimals = significant - 1 - (scientific ? 0 : digits.exponent());
    }
    digits.RoundAt((scientific ? digits.exponent() : 0) - decimals);
    const int64_t units = scientific ? digits.exponent() : 0;
    out_.clear();
    for (int64_t at = std::max(digits.exponent(), units); at >= units - decimals; --at) {
      out_ += digits.At(at);
      if (at == units && (decimals > 0 || directive_.Has('#'))) out_ += '.';
    }
    if (scientific) out_ += fmt::format("e{:+03}", units);
    AddSign(negative);
  }

  // And groups the digits.
  void AddSign(bool negative) {
    size_t group = directive_.Has(',') ? out_.find_first_not_of("0123456789") : 0;
    for (group = std::min(group, out_.size()); group > 3;) out_.insert(group -= 3, ",");
    if (negative && directive_.Has('(')) return Enclose("(", ")");
    Enclose(negative ? "-" : directive_.Has('+') ? "+" : directive_.Has(' ') ? " " : "", "");
  }

  void Enclose(string_view prefix, string_view suffix) {
    const int64_t missing = directive_.width - std::ssize(out_.append(suffix)) - std::ssize(prefix);
    if (pads_with_zeros_ && missing > 0) out_.insert(0, missing, '0');
    out_.insert(0, prefix);
  }

  const Directive& directive_;
  std::string& out_;
  bool pads_with_zeros_ = directive_.Has('0');
};

class Printer {
 public:
  explicit Printer(const Expr& call) : format_(*call.arguments[0]) {
    for (const ExprPtr& argument : call.arguments) types_.push_back(argument->type);
  }

  Fault Print(const ArgumentRow& in, ColumnBuilder& out) {
    const Format* const format = in.IsNull(0) ? nullptr : format_.Get(in.Text(0));
    if (format == nullptr || !format->valid()) return Fault::kNull;
    text_.clear();
    for (const Directive& directive : format->directives()) {
      const size_t asked = std::max(directive.width, directive.precision.value_or(0));
      if (text_.size() + asked > kMaxResultBytes) return Fault::kTooLong;
      if (!Add(directive, in)) return Fault::kNull;
    }
    out.AddString(text_.append(format->end()));
    return TooLongIf(text_.size() > kMaxResultBytes);
  }

 private:
  bool Add(const Directive& directive, const ArgumentRow& in) {
    const size_t i = directive.argument;
    value_ = i > 0 ? "" : directive.conversion == 'n' ? "\n" : "%";
    if (i >= in.count()) return false;
    if (i > 0 && !ValueFormatter(directive, value_).Write(types_[i], in.column(i), in.index(i))) {
      return false;
    }
    if (directive.upper) AppendUpper(std::exchange(value_, {}), value_);
    const size_t spaces = std::max<int64_t>(directive.width - CountCodePoints(value_), 0);
    text_.append(directive.before).append(directive.Has('-') ? 0 : spaces, ' ');
    text_.append(value_).append(directive.Has('-') ? spaces : 0, ' ');
    return true;
  }

  Prepared<Format> format_;
  std::vector<Type> types_;
  std::string value_;
  std::string text_;
};

KernelPtr PrintfKernel(const Expr& call) {
  return RowByRowWithNulls(
      [printer = std::make_shared<Printer>(call)](const ArgumentRow& in, ColumnBuilder& out) {
        return printer->Print(in, out);
      },
      /*can_fail=*/call.arguments[0]->kind != Expr::Kind::kLiteral);
}

}  // namespace

void AddPrintf(Registry& registry) {
  registry.Add({"PRINTF", "PRINTF(format, value, ...)",
                "Formats as Java does, with %s, %d, %f, %e, %g, %x, %o, %b and %c. NULL if the "
                "format is invalid or does not suit the values.",
                Variadic({Text}, AnyValue, Type::String()), PrintfKernel});
}

}  // namespace weir::expr
