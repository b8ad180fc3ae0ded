// REGEXP and its kin. A pattern that is invalid and not constant gives NULL, or FALSE from REGEXP.

#include "common/expr/functions/families.h"
#include "common/expr/functions/text/regex_argument.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

using std::string_view;

bool HasGroup(const Regex& regex, int64_t group) {
  return group >= 0 && static_cast<size_t>(group) <= regex.groups();
}

// For calls with a string, a pattern and perhaps a group.
template <auto kSearch>
KernelPtr SearchKernel(const Expr& call) {
  using Result = decltype(kSearch(std::declval<Regex&>(), "", 0));
  Prepared<Regex> prepared(*call.arguments[1]);
  const bool can_fail = MayFail(prepared);
  return Vectorize(
      [prepared = std::move(prepared)](string_view text, string_view pattern,
                                       std::optional<int64_t> group) mutable -> Checked<Result> {
        Regex* const regex = prepared.Get(pattern);
        if (regex == nullptr || !HasGroup(*regex, group.value_or(0))) return {};
        regex->Start(text);
        const Result result = kSearch(*regex, text, group.value_or(0));
        return {result, FaultOf(*regex)};
      },
      can_fail);
}

std::optional<Slice> Extract(Regex& regex, string_view, size_t group) {
  const auto found = regex.Next(group) ? regex.Group(group) : std::nullopt;
  return found ? std::optional(Slice{*found}) : std::nullopt;
}

std::optional<int64_t> Count(Regex& regex, string_view, size_t) {
  int64_t count = 0;
  while (regex.Next()) ++count;
  return count;
}

std::optional<int64_t> Position(Regex& regex, string_view text, size_t) {
  return regex.Next() ? CountCodePoints(text.substr(0, regex.begin())) + 1 : 0;
}

KernelPtr TestKernel(const Expr& call) {
  Prepared<Regex> prepared(*call.arguments[1]);
  const bool can_fail = MayFail(prepared);
  return Vectorize(
      [prepared = std::move(prepared)](string_view text,
                                       string_view pattern) mutable -> Checked<bool> {
        Regex* const regex = prepared.Get(pattern);
        if (regex == nullptr || pattern.empty()) return {false};
        const bool found = regex->IsIn(text);
        return {found, FaultOf(*regex)};
      },
      can_fail);
}

KernelPtr ReplaceKernel(const Expr& call) {
  return Vectorize([prepared = Prepared<Regex>(*call.arguments[1]), out = std::string()](
                       string_view text, string_view pattern,
                       string_view replacement) mutable -> Checked<std::optional<string_view>> {
    Regex* const regex = prepared.Get(pattern);
    if (regex == nullptr) return {};
    out.clear();
    size_t copied = 0;
    for (regex->Start(text); regex->Next(); copied = regex->end()) {
      out.append(text.substr(copied, regex->begin() - copied)).append(replacement);
      if (out.size() > kMaxResultBytes) return {{}, Fault::kTooLong};
    }
    return {out.append(text.substr(copied)), FaultOf(*regex)};
  });
}

KernelPtr ExtractAllKernel(const Expr& call) {
  const auto prepared = std::make_shared<Prepared<Regex>>(*call.arguments[1]);
  const auto extract = [prepared](const ArgumentRow& in, ColumnBuilder& out) {
    Regex* const regex = prepared->Get(in.Text(1));
    const int64_t group = in.count() > 2 ? in.Get<int64_t>(2) : 1;
    if (regex == nullptr || !HasGroup(*regex, group)) return Fault::kNull;
    size_t bytes = 0;  // A group in a lookahead can hold the same text again and again.
    for (regex->Start(in.Text(0)); regex->Next(group);) {
      const auto found = regex->Group(group);
      bytes += found.value_or("").size();
      if (bytes > kMaxResultBytes) return Fault::kTooLong;
      found ? out.field(0).AddString(*found) : out.field(0).AddNull();
    }
    out.Close();
    return FaultOf(*regex);
  };
  return RowByRow(extract, {.can_fail = MayFail(*prepared), .gives_null = true});
}

}  // namespace

void AddRegexFunctions(Registry& registry) {
  const Type string = Type::String();
  const auto number = Signature({Text, Text}, Type(TypeId::kInt));
  registry.Add({"REGEXP", "REGEXP(string, regex)",
                "Whether some part matches. FALSE for an empty regex.",
                Signature({Text, Text}, Type(TypeId::kBoolean)), TestKernel});
  registry.Add({"REGEXP_COUNT", "REGEXP_COUNT(string, regex)", "The number of matches.", number,
                SearchKernel<Count>});
  registry.Add({"REGEXP_INSTR", "REGEXP_INSTR(string, regex)",
                "Where the first match starts, counting from 1; 0 if there is none.", number,
                SearchKernel<Position>});
  registry.Add({"REGEXP_SUBSTR", "REGEXP_SUBSTR(string, regex)", "The first match, or NULL.",
                Signature({Text, Text}, string), SearchKernel<Extract>});
  registry.Add({"REGEXP_EXTRACT", "REGEXP_EXTRACT(string, regex[, group])",
                "A group of the first match, by default the whole match; or NULL.",
                Signature({Text, Text, Integer}, string, 1), SearchKernel<Extract>});
  registry.Add({"REGEXP_EXTRACT_ALL", "REGEXP_EXTRACT_ALL(string, regex[, group])",
                "An array with a group, by default group 1, of every match.",
                Signature({Text, Text, Integer}, Type::Array(string), 1), ExtractAllKernel});
  registry.Add({"REGEXP_REPLACE", "REGEXP_REPLACE(string, regex, replacement)",
                "With every match replaced. The replacement is literal, so $1 names no group.",
                Signature({Text, Text, Text}, string), ReplaceKernel});
}

}  // namespace weir::expr
