// Functions that take a string apart at separators.

#include "common/expr/functions/families.h"
#include "common/expr/functions/text/regex_argument.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

using std::string_view;

// `find` gives the offset of the next separator, each of which has `width` bytes.
template <typename Find>
[[gnu::always_inline]] inline std::optional<Slice> ItemAt(string_view text, int64_t index,
                                                          size_t width, Find find) {
  if (text.empty() || index < 0) return std::nullopt;
  size_t start = 0;
  for (; index > 0; --index) {
    const size_t found = find(start);
    if (found == kNotFound) return std::nullopt;
    start = found + width;
  }
  return Slice{text.substr(start, std::min(find(start), text.size()) - start)};
}

[[gnu::always_inline]] inline std::optional<Slice> SplitIndex(string_view text,
                                                              string_view separator,
                                                              int64_t index) {
  if (separator.empty()) {
    return ItemAt(text, index, 1,
                  [&](size_t from) { return text.find_first_of(" \t\n\v\f\r", from); });
  }
  return ItemAt(text, index, separator.size(),
                [&](size_t from) { return FindText(text, separator, from); });
}

std::optional<Slice> SplitIndexAtCode(string_view text, int64_t code, int64_t index) {
  if (code < 1 || code > 255) return std::nullopt;
  std::string separator;
  AppendCodePoint(code, separator);
  return SplitIndex(text, separator, index);
}

Fault Split(const ArgumentRow& in, ColumnBuilder& out) {
  const string_view text = in.Text(0);
  const string_view separator = in.Text(1);
  // An empty item follows a last separator.
  for (size_t start = 0; !text.empty() && start < text.size() + !separator.empty();) {
    const size_t end = separator.empty() ? NextCodePoint(text, start)
                                         : std::min(FindText(text, separator, start), text.size());
    out.field(0).AddString(text.substr(start, end - start));
    start = end + separator.size();
  }
  out.Close();
  return Fault::kNone;
}

// Splits as Java does: an empty match at the start is no separator, and empty pairs at the end
// are dropped.
class MapReader {
 public:
  explicit MapReader(const Expr& call)
      : between_pairs_(*call.arguments[1]), within_pair_(*call.arguments[2]) {}

  bool CanFail() { return MayFail(between_pairs_) || MayFail(within_pair_); }

  Fault Read(const ArgumentRow& in, ColumnBuilder& out) {
    Regex* const between = between_pairs_.Get(in.Text(1));
    Regex* const within = within_pair_.Get(in.Text(2));
    if (between == nullptr || within == nullptr) return Fault::kBadArgument;
    SplitIntoPairs(in.Text(0), *between);
    if (between->gave_up()) return Fault::kTooCostly;
    for (const string_view pair : pairs_) {
      AddPair(pair, *within, out);
      if (within->gave_up()) return Fault::kTooCostly;
    }
    out.Close();
    return Fault::kNone;
  }

 private:
  static bool NextSeparator(Regex& regex) {
    while (regex.Next()) {
      if (regex.end() > 0) return true;
    }
    return false;
  }

  void SplitIntoPairs(string_view text, Regex& separator) {
    pairs_.clear();
    size_t start = 0;
    for (separator.Start(text); NextSeparator(separator); start = separator.end()) {
      pairs_.push_back(text.substr(start, separator.begin() - start));
    }
    pairs_.push_back(text.substr(start));
    while (!pairs_.empty() && pairs_.back().empty()) pairs_.pop_back();
  }

  static void AddPair(string_view pair, Regex& separator, ColumnBuilder& out) {
    separator.Start(pair);
    if (NextSeparator(separator)) {
      out.field(0).AddString(pair.substr(0, separator.begin()));
      out.field(1).AddString(pair.substr(separator.end()));
    } else {
      out.field(0).AddString(pair);
      out.field(1).AddNull();
    }
  }

  Prepared<Regex> between_pairs_;
  Prepared<Regex> within_pair_;
  std::vector<string_view> pairs_;
};

std::optional<Type> MapRule(Arguments& arguments) {
  const Type string = Type::String();
  if (arguments.size() == 1) {
    arguments.insert(arguments.end(), {Literal(",", string), Literal("=", string)});
  }
  return Signature({Text, Text, Text}, Type::Map(string, string))(arguments);
}

KernelPtr MapKernel(const Expr& call) {
  const auto reader = std::make_shared<MapReader>(call);
  return RowByRow(
      [reader](const ArgumentRow& in, ColumnBuilder& out) { return reader->Read(in, out); },
      {.can_fail = reader->CanFail(), .gives_null = true});
}

}  // namespace

void AddSplitting(Registry& registry) {
  const Type string = Type::String();
  registry.Add({"SPLIT", "SPLIT(string, separator)",
                "An array of the items, empty ones too; with an empty separator, the characters.",
                Signature({Text, Text}, Type::Array(string)),
                [](const Expr&) { return RowByRow(Split); }});
  registry.Add({"SPLIT_INDEX", "SPLIT_INDEX(string, separator, index)",
                "One item, counting from 0, or NULL. An empty separator is any ASCII white space.",
                Signature({Text, Text, Integer}, string), Each<SplitIndex>});
  registry.Add({"SPLIT_INDEX", "SPLIT_INDEX(string, code, index)",
                "Likewise, with CHR(code) as the separator.",
                Signature({Text, Integer, Integer}, string), Each<SplitIndexAtCode>});
  registry.Add({"STR_TO_MAP", "STR_TO_MAP(string[, regex between pairs, regex within a pair])",
                "A map of the pairs in a text such as 'a=1,b=2'.", MapRule, MapKernel});
}

}  // namespace weir::expr
