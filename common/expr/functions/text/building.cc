// Functions that put a string together from others.

#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

using std::string_view;

std::optional<Type> ConcatenationRule(Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const auto common = CommonType(arguments[0]->type, arguments[1]->type);
  if (common && common->IsBinary() && Unify(arguments)) return Type::Bytes();
  if (!Text(arguments[0]) && !Text(arguments[1])) return std::nullopt;
  int64_t length = 0;
  bool fixed = true;
  for (ExprPtr& argument : arguments) {
    argument = Coerce(argument, Type::String());
    length += argument->type.precision();
    fixed &= argument->type.id() == TypeId::kChar;
  }
  return fixed && length < Type::kMaxLength ? Type::Char(static_cast<int>(length))
                                            : VarcharOf(length);
}

class ConcatenationKernel final : public LoopKernel {
 public:
  ConcatenationKernel() : LoopKernel(Traits{}) {}

  static KernelPtr Make(const Expr&) { return std::make_unique<ConcatenationKernel>(); }

 private:
  bool Fill(std::span<const ColumnPtr> arguments, Column& result,
            std::span<Fault> faults) override {
    const auto values = result.MutableValues<StringRef>();
    bool has_faults = false;
    for (size_t row = 0; row < values.size(); ++row) {
      const ArgumentRow in(arguments, row);
      size_t size = 0;
      for (size_t i = 0; i < in.count(); ++i) size += in.Text(i).size();
      faults[row] = TooLongIf(size > kMaxResultBytes);
      if (faults[row] != Fault::kNone) {
        has_faults = true;
        continue;
      }
      std::array<char, StringRef::kMaxInline> few;
      char* const start = size <= few.size() ? few.data() : result.Allocate(size).data();
      char* end = start;
      for (size_t i = 0; i < in.count(); ++i) end = std::ranges::copy(in.Text(i), end).out;
      values[row] = StringRef({start, size});
    }
    return has_faults;
  }
};

std::optional<Type> SeparatedRule(Arguments& arguments) {
  if (!Variadic({Text}, Text, Type())(arguments)) return std::nullopt;
  return Type::String().WithNullable(
      std::ranges::any_of(arguments, [](const ExprPtr& part) { return part->type.nullable(); }));
}

KernelPtr SeparatedKernel(const Expr&) {
  return RowByRowWithNulls(
      [joined = std::string()](const ArgumentRow& in, ColumnBuilder& out) mutable {
        if (in.IsNull(0)) return Fault::kNull;
        joined.clear();
        string_view separator;
        for (size_t i = 1; i < in.count(); ++i) {
          if (in.IsNull(i)) continue;
          joined.append(separator).append(in.Text(i));
          if (joined.size() > kMaxResultBytes) return Fault::kTooLong;
          separator = in.Text(0);
        }
        out.AddString(joined);
        return Fault::kNone;
      });
}

Fault Repeat(std::string& out, string_view text, int64_t times) {
  if (text.empty() || times <= 0) return Fault::kNone;
  if (static_cast<uint64_t>(times) > kMaxResultBytes / text.size()) return Fault::kTooLong;
  const size_t start = out.size();
  const size_t size = text.size() * times;
  out += text;
  for (size_t done = text.size(); done < size; done *= 2) {
    out.append(out, start, std::min(done, size - done));
  }
  return Fault::kNone;
}

template <bool kLeft>
Fault Pad(std::string& out, string_view text, int64_t length, string_view padding) {
  const int64_t cycle = CountCodePoints(padding);
  if (length < 0 || cycle == 0) return Fault::kNull;
  text = FirstCodePoints(text, length);
  const int64_t missing = std::max<int64_t>(length - CountCodePoints(text), 0);
  if (!kLeft) out += text;
  const Fault fault = Repeat(out, padding, missing / cycle);
  out += FirstCodePoints(padding, missing % cycle);
  if (kLeft) out += text;
  return fault;
}

// An empty part occurs around every character.
Fault Replace(std::string& out, string_view text, string_view part, string_view replacement) {
  size_t copied = 0;
  for (size_t found = FindText(text, part); found != kNotFound;) {
    out.append(text.substr(copied, found - copied)).append(replacement);
    if (out.size() > kMaxResultBytes) return Fault::kTooLong;
    copied = found + part.size();
    if (copied == text.size()) break;
    found = part.empty() ? NextCodePoint(text, found) : FindText(text, part, copied);
  }
  out += text.substr(copied);
  return Fault::kNone;
}

Fault Overlay(std::string& out, string_view text, string_view part, int64_t start,
              std::optional<int64_t> length) {
  const size_t kept = start > 0 ? FirstCodePoints(text, start - 1).size() : text.size();
  out += text.substr(0, kept);
  if (kept == text.size()) return Fault::kNone;
  out += part;
  const string_view rest = text.substr(kept);
  const int64_t replaced = length ? *length : CountCodePoints(part);
  if (replaced > 0) out += rest.substr(FirstCodePoints(rest, replaced).size());
  return Fault::kNone;
}

std::optional<Type> OverlayRule(Arguments& arguments) {
  if (!Signature({Text, Text, Integer, Integer}, Type(), 1)(arguments)) return std::nullopt;
  return VarcharOf(int64_t{arguments[0]->type.precision()} + arguments[1]->type.precision());
}

Fault Reverse(std::string& out, string_view text) {
  out.resize(text.size());
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = NextCodePoint(text, start);
    std::copy(text.begin() + start, text.begin() + end, out.data() + text.size() - end);
  }
  return Fault::kNone;
}

}  // namespace

void AddStringBuilding(Registry& registry) {
  const Type string = Type::String();
  registry.Add({"||", "string || value", "The two joined; a value that is no string as its text.",
                ConcatenationRule, ConcatenationKernel::Make});
  registry.Add({"CONCAT", "CONCAT(string, ...)", "All joined.", Variadic({Text}, Text, string),
                ConcatenationKernel::Make});
  registry.Add({"CONCAT_WS", "CONCAT_WS(separator, string, ...)",
                "Those that are not NULL, with the separator between them.", SeparatedRule,
                SeparatedKernel});
  registry.Add({"REPEAT", "REPEAT(string, n)", "The string n times.",
                Signature({Text, Integer}, string), Builds<Repeat, Or::kError>});
  const auto padding = Signature({Text, Integer, Text}, string);
  registry.Add(
      {"LPAD", "LPAD(string, length, padding)",
       "Cut to the length, or padded on the left. NULL for a negative length or no padding.",
       padding, Builds<Pad<true>, Or::kNull>});
  registry.Add({"RPAD", "RPAD(string, length, padding)", "Like LPAD, but padded on the right.",
                padding, Builds<Pad<false>, Or::kNull>});
  registry.Add({"REPLACE", "REPLACE(string, part, replacement)",
                "With each occurrence of the part replaced.", Signature({Text, Text, Text}, string),
                Builds<Replace>});
  registry.Add({"OVERLAY", "OVERLAY(string PLACING part FROM start [FOR length])",
                "With the part in place of length characters, by default as many as it has. A "
                "length below 1 replaces all the rest, and a start outside the string nothing.",
                OverlayRule, Builds<Overlay>});
  registry.Add({"REVERSE", "REVERSE(string)", "The code points in reverse order.",
                Signature({Text}, string), Builds<Reverse>});
}

}  // namespace weir::expr
