// The functions that write JSON text.
//
// What is written directly inside a constructor decides whether a string is quoted or embedded, and
// a rewrite, such as folding, changes that. So each constructor is shorthand: it turns its values
// into JSON text at once, and an unlisted function joins the texts.

#include <fmt/format.h>

#include <algorithm>

#include "common/data/json_text.h"
#include "common/data/number_text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/json/document.h"
#include "common/expr/functions/json/keywords.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

using std::string_view;

constexpr string_view kTextOf = "JSON TEXT";
constexpr string_view kObjectOfTexts = "JSON OBJECT";
constexpr string_view kArrayOfTexts = "JSON ARRAY";

bool Writable(ExprPtr& value) { return HasJsonText(value->type); }

bool IsJsonText(const Expr& value) {
  return value.function == kObjectOfTexts || value.function == kArrayOfTexts ||
         value.function == "JSON";
}

// Null if there is none for the type.
ExprPtr JsonTextOf(ExprPtr value) {
  if (IsJsonText(*value)) return value;
  return Writable(value) ? Call(kTextOf, {value}) : nullptr;
}

ExprPtr ExpandString(const Arguments& arguments) {
  const ExprPtr text = arguments.size() == 1 ? JsonTextOf(arguments[0]) : nullptr;
  // To a constructor around it, the result is a string like any other.
  return text && IsJsonText(*text) ? Call("COALESCE", {text}) : text;
}

// The arguments are NULL or ABSENT, then groups of `kStride` that end in a value.
template <size_t kStride>
ExprPtr ExpandConstructor(Arguments arguments) {
  if (arguments.empty() || (arguments.size() - 1) % kStride != 0) return nullptr;
  for (size_t i = kStride; i < arguments.size(); i += kStride) {
    arguments[i] = JsonTextOf(arguments[i]);
    if (!arguments[i] || (kStride == 2 && !Text(arguments[i - 1]))) return nullptr;
  }
  return Call(kStride == 2 ? kObjectOfTexts : kArrayOfTexts, std::move(arguments));
}

KernelPtr TextKernel(const Expr& call) {
  return RowByRow([type = call.arguments[0]->type, text = std::string()](
                      const ArgumentRow& in, ColumnBuilder& out) mutable {
    text.clear();
    AppendJsonText(type, in.column(0), in.index(0), text);
    out.AddString(text);
    return TooLongIf(text.size() > kMaxResultBytes);
  });
}

class Joiner {
 public:
  explicit Joiner(const Expr& call)
      : is_object_(call.function == kObjectOfTexts),
        keeps_nulls_(KeywordOf<bool>(call, 0, {"ABSENT", "NULL"})) {}

  Fault operator()(const ArgumentRow& in, ColumnBuilder& out) {
    values_.clear();
    const size_t stride = is_object_ ? 2 : 1;
    for (size_t i = stride; i < in.count(); i += stride) {
      if (is_object_ && in.IsNull(i - 1)) return Fault::kBadArgument;
      if (keeps_nulls_ || !in.IsNull(i)) values_.push_back(i);
    }
    if (is_object_) SortByKey(in);
    text_ = is_object_ ? "{" : "[";
    for (const size_t i : values_) {
      if (text_.size() > 1) text_ += ',';
      if (is_object_) {
        AppendJsonString(in.Text(i - 1), text_);
        text_ += ':';
      }
      text_ += in.IsNull(i) ? "null" : in.Text(i);
      if (text_.size() > kMaxResultBytes) return Fault::kTooLong;
    }
    out.AddString(text_ += is_object_ ? '}' : ']');
    return Fault::kNone;
  }

 private:
  // Keeps the last value of a repeated key.
  void SortByKey(const ArgumentRow& in) {
    const auto key_of = [&](size_t value) { return in.Text(value - 1); };
    std::ranges::sort(values_, {}, [&](size_t value) { return std::pair(key_of(value), ~value); });
    values_.erase(std::ranges::unique(values_, {}, key_of).begin(), values_.end());
  }

  bool is_object_;
  bool keeps_nulls_;
  std::vector<size_t> values_;  // Indexes of arguments.
  std::string text_;
};

KernelPtr JoinKernel(const Expr& call) {
  bool key_may_be_null = false;
  for (size_t i = 1; call.function == kObjectOfTexts && i < call.arguments.size(); i += 2) {
    key_may_be_null |= call.arguments[i]->type.nullable();
  }
  return RowByRowWithNulls(Joiner(call), key_may_be_null);
}

KernelPtr EmbeddingKernel(const Expr&) {
  return Vectorize([document = JsonDocument(), out = std::string()](
                       string_view text) mutable -> Checked<std::optional<string_view>> {
    if (TrimBlanks(text).empty()) return {};
    if (!document.Parse(text)) return {{}, Fault::kBadArgument};
    out.clear();
    document.AppendJson(JsonDocument::kRoot, out);
    return {out};
  });
}

Fault Quote(std::string& out, string_view text) {
  constexpr string_view kCharacters = "\"\\/\b\f\n\r\t";
  constexpr string_view kLetters = "\"\\/bfnrt";
  const auto append_unit = [&](uint32_t unit) {
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", unit);
  };
  out += '"';
  for (size_t at = 0; at < text.size();) {
    const size_t escape = kCharacters.find(text[at]);
    const char32_t code = ReadCodePoint(text, at);
    if (escape != kNotFound) {
      out += {'\\', kLetters[escape]};
    } else if (code >= ' ' && code < 0x80) {
      out += static_cast<char>(code);
    } else if (code < 0x10000) {
      append_unit(code);
    } else {
      append_unit(0xD800 + ((code - 0x10000) >> 10));
      append_unit(0xDC00 + (code & 0x3FF));
    }
  }
  out += '"';
  return Fault::kNone;
}

KernelPtr UnquoteKernel(const Expr&) {
  return Vectorize([document = JsonDocument(), out = std::string()](string_view text) mutable {
    out.clear();
    const bool is_string = text.starts_with('"') && text.ends_with('"') && document.Parse(text) &&
                           AppendUnescaped(text.substr(1, text.size() - 2), out);
    return is_string ? string_view(out) : text;
  });
}

}  // namespace

void AddJsonConstructors(Registry& registry) {
  constexpr string_view kObjectUsage =
      "JSON_OBJECT([KEY] string that is not NULL VALUE value, ... [NULL | ABSENT ON NULL])";
  constexpr string_view kArrayUsage = "JSON_ARRAY(value, ... [ABSENT | NULL ON NULL])";
  constexpr string_view kStringUsage =
      "JSON_STRING(value without intervals, whose maps have string keys)";
  const Type string = Type::String();

  registry.Add({.name = "JSON_OBJECT",
                .usage = kObjectUsage,
                .description = "An object with sorted keys. A value that is a call of JSON_OBJECT, "
                               "JSON_ARRAY or JSON is embedded; any other string is quoted.",
                .expand = ExpandConstructor<2>});
  registry.Add({.name = "JSON_ARRAY",
                .usage = kArrayUsage,
                .description = "An array, with values as in JSON_OBJECT.",
                .expand = ExpandConstructor<1>});
  registry.Add({.name = "JSON_STRING",
                .usage = kStringUsage,
                .description = "The value as JSON text.",
                .expand = ExpandString});
  const auto texts = Variadic({Text}, Text, string.NotNull());
  registry.Add({kObjectOfTexts, kObjectUsage, "", texts, JoinKernel});
  registry.Add({kArrayOfTexts, kArrayUsage, "", texts, JoinKernel});
  registry.Add({kTextOf, kStringUsage, "", Signature({Writable}, string), TextKernel});

  const auto of_text = Signature({Text}, string);
  registry.Add({"JSON", "JSON(well-formed JSON text)",
                "The text as a value to embed; NULL if it is blank.", of_text, EmbeddingKernel});
  registry.Add(
      {"JSON_QUOTE", "JSON_QUOTE(string)", "As a JSON string, in ASCII.", of_text, Builds<Quote>});
  registry.Add({"JSON_UNQUOTE", "JSON_UNQUOTE(string)",
                "The content of a JSON string; anything else as it is.", of_text, UnquoteKernel});
}

}  // namespace weir::expr
