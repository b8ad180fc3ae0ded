// Functions about the single characters of a string: their case, codes and kinds.

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <array>
#include <bit>

#include "common/expr/functions/families.h"
#include "common/expr/functions/text/regex.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

using std::string_view;

class CaseKernel final : public LoopKernel {
 public:
  explicit CaseKernel(bool upper) : LoopKernel(Traits{}), upper_(upper) {}

  static KernelPtr Make(const Expr& call) {
    return std::make_unique<CaseKernel>(call.function == "UPPER");
  }

 private:
  using Bytes = uint8_t __attribute__((vector_size(sizeof(StringRef))));

  bool Fill(std::span<const ColumnPtr> arguments, Column& result, std::span<Fault>) override {
    const auto texts = arguments[0]->Values<StringRef>();
    const auto values = result.MutableValues<StringRef>();
    const uint8_t first = upper_ ? 'a' : 'A';
    for (size_t row = 0; row < values.size(); ++row) {
      // Beside an inline string there is only its size and zeros, none of them a letter.
      const auto bytes = std::bit_cast<Bytes>(texts[row]);
      const auto high = std::bit_cast<std::array<uint64_t, 2>>(bytes & 0x80);
      if (texts[row].size() <= StringRef::kMaxInline && (high[0] | high[1]) == 0) {
        values[row] = std::bit_cast<StringRef>(bytes - first < 26 ? bytes ^ ('a' - 'A') : bytes);
        continue;
      }
      changed_.clear();
      (upper_ ? AppendUpper : AppendLower)(texts[row].view(), changed_);
      values[row] = result.Store(changed_);
    }
    return false;
  }

  bool upper_;
  std::string changed_;
};

Fault Capitalize(std::string& out, string_view text) {
  bool in_word = false;
  for (const char c : text) {
    out += in_word ? absl::ascii_tolower(c) : absl::ascii_toupper(c);
    in_word = absl::ascii_isalnum(c);
  }
  return Fault::kNone;
}

std::optional<Type> SameTextRule(Arguments& arguments) {
  if (arguments.size() != 1 || !Text(arguments[0])) return std::nullopt;
  return arguments[0]->type;
}

int64_t FirstByte(string_view text) { return text.empty() ? 0 : static_cast<int8_t>(text.front()); }

Fault Character(std::string& out, int64_t code) {
  if (code >= 0) AppendCodePoint(code % 256, out);
  return Fault::kNone;
}

// Keeps its table while `from` and `to` stay the same.
class Translator {
 public:
  Fault operator()(const ArgumentRow& in, ColumnBuilder& out) {
    if (in.IsNull(0)) return Fault::kNull;
    if (in.Text(1) != from_ || in.Text(2) != to_) Prepare(in.Text(1), in.Text(2));
    const string_view text = in.Text(0);
    result_.clear();
    for (size_t at = 0; at < text.size();) {
      const size_t start = at;
      const auto found = table_.find(ReadCodePoint(text, at));
      if (found == table_.end()) {
        result_ += text.substr(start, at - start);
      } else if (found->second) {
        AppendCodePoint(*found->second, result_);
      }
    }
    out.AddString(result_);
    return TooLongIf(result_.size() > kMaxResultBytes);
  }

 private:
  void Prepare(string_view from, string_view to) {
    from_ = from;
    to_ = to;
    table_.clear();
    for (size_t i = 0, j = 0; i < from.size();) {
      std::optional<char32_t> replacement;
      if (j < to.size()) replacement = ReadCodePoint(to, j);
      table_.try_emplace(ReadCodePoint(from, i), replacement);
    }
  }

  std::string from_;
  std::string to_;
  absl::flat_hash_map<uint32_t, std::optional<char32_t>> table_;
  std::string result_;
};

std::optional<Type> TranslationRule(Arguments& arguments) {
  if (!Signature({Text, Text, Text}, Type())(arguments)) return std::nullopt;
  return Type::String().WithNullable(arguments[0]->type.nullable());
}

// A NULL reads as the empty string, which no test passes.
template <typename Test>
KernelPtr TestKernel(Test test) {
  return RowByRowWithNulls([test](const ArgumentRow& in, ColumnBuilder& out) {
    out.Add<bool>(!in.Text(0).empty() && test(in.Text(0)));
    return Fault::kNone;
  });
}

template <utf8proc_category_t kFirst, utf8proc_category_t kLast>
KernelPtr CategoryTestKernel(const Expr&) {
  return TestKernel([](string_view text) {
    for (size_t at = 0; at < text.size();) {
      const auto category = utf8proc_category(static_cast<int32_t>(ReadCodePoint(text, at)));
      if (category < kFirst || category > kLast) return false;
    }
    return true;
  });
}

KernelPtr NumberTestKernel(const Expr&) {
  // What Java reads as an integer, in the digits of any script, or as a double.
  constexpr string_view kNumber =
      R"(\A(?:[+-]?\p{Nd}{1,18}|[\x00- ]*[+-]?(?:NaN|Infinity|(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|)"
      R"(0[xX](?:\p{XDigit}+\.?\p{XDigit}*|\.\p{XDigit}+)[pP][+-]?\d+)[fFdD]?)[\x00- ]*)\z)";
  return TestKernel(
      [number = std::make_shared<Regex>(kNumber)](string_view text) { return number->IsIn(text); });
}

// `passes` says which values other than strings do.
void AddTest(Registry& registry, Function test, bool (*passes)(const Type&)) {
  test.type = Signature({Text}, Type(TypeId::kBoolean).NotNull());
  registry.Add(test);
  registry.Add({.name = test.name, .expand = [passes](const Arguments& arguments) -> ExprPtr {
                  if (arguments.size() != 1) return nullptr;
                  if (passes(arguments[0]->type)) return Call("IS NOT NULL", arguments);
                  return Literal("false", Type(TypeId::kBoolean));
                }});
}

void AddTests(Registry& registry) {
  AddTest(registry,
          {.name = "IS_ALPHA",
           .usage = "IS_ALPHA(string)",
           .description = "Whether it is one or more letters. Never NULL.",
           .kernel = CategoryTestKernel<UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO>},
          [](const Type&) { return false; });
  AddTest(registry,
          {.name = "IS_DIGIT",
           .usage = "IS_DIGIT(string)",
           .description = "Whether it is one or more digits. Never NULL.",
           .kernel = CategoryTestKernel<UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_ND>},
          [](const Type& type) { return type.IsInteger(); });
  AddTest(registry,
          {.name = "IS_DECIMAL",
           .usage = "IS_DECIMAL(string)",
           .description = "Whether it spells a number. Never NULL.",
           .kernel = NumberTestKernel},
          [](const Type& type) { return type.IsInteger() || type.IsFloating(); });
}

}  // namespace

void AddCharacters(Registry& registry) {
  registry.Add({"UPPER", "UPPER(string)", "In upper case.", SameTextRule, CaseKernel::Make});
  registry.Add({"LOWER", "LOWER(string)", "In lower case.", SameTextRule, CaseKernel::Make});
  registry.Add({"INITCAP", "INITCAP(string)",
                "Capitalizes each run of ASCII letters and digits, and lowers the rest of it.",
                SameTextRule, Builds<Capitalize>});
  registry.Add({"ASCII", "ASCII(string)",
                "The code of the first character; beyond ASCII, its first byte, which is negative.",
                Signature({Text}, Type(TypeId::kInt)), Each<FirstByte>});
  registry.Add({"CHR", "CHR(integer)", "The character of that code modulo 256; empty if negative.",
                Signature({Integer}, Type::String()), Builds<Character>});
  registry.Add({"TRANSLATE", "TRANSLATE(string, from, to)",
                "Replaces each character of from by that at its place in to, or by nothing.",
                TranslationRule, [](const Expr&) { return RowByRowWithNulls(Translator()); }});
  AddTests(registry);
}

}  // namespace weir::expr
