// Functions that measure a string, search it or give a part of it. None copies a long string.

#include <limits>

#include "common/base/text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/text/results.h"
#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

using std::string_view;

string_view WithoutFirst(string_view text, int64_t count) {
  return text.substr(FirstCodePoints(text, count).size());
}

// -position, for a position that counts from the end.
int64_t FromEnd(int64_t position) {
  return -std::max(position, -std::numeric_limits<int64_t>::max());
}

std::optional<Slice> Substring(string_view text, int64_t start, std::optional<int64_t> length) {
  if (length && *length < 0) return std::nullopt;
  const string_view rest =
      start < 0 ? LastCodePoints(text, FromEnd(start)).value_or("") : WithoutFirst(text, start - 1);
  return Slice{length ? FirstCodePoints(rest, *length) : rest};
}

Slice Left(string_view text, int64_t count) { return {FirstCodePoints(text, count)}; }

Slice Right(string_view text, int64_t count) {
  return {LastCodePoints(text, count).value_or(text)};
}

template <bool kLeading, bool kTrailing>
Slice Trim(string_view text, std::optional<string_view> characters) {
  const string_view set = characters.value_or(" ");
  while (kLeading && !text.empty()) {
    const size_t size = NextCodePoint(text, 0);
    if (FindText(set, text.substr(0, size)) == kNotFound) break;
    text.remove_prefix(size);
  }
  while (kTrailing && !text.empty()) {
    const string_view last = LastCodePoints(text, 1).value_or(text);
    if (FindText(set, last) == kNotFound) break;
    text.remove_suffix(last.size());
  }
  return {text};
}

template <bool kLeading, bool kTrailing>
Slice TrimSide(string_view, string_view characters, string_view text) {
  return Trim<kLeading, kTrailing>(text, characters);
}

KernelPtr TrimKernel(const Expr& call) {
  const StringRef* side = ConstantOf<StringRef>(*call.arguments[0]);
  const string_view word = side != nullptr ? side->view() : "";
  if (word == "BOTH") return Each<TrimSide<true, true>>(call);
  if (word == "LEADING") return Each<TrimSide<true, false>>(call);
  if (word == "TRAILING") return Each<TrimSide<false, true>>(call);
  throw Invalid("TRIM takes BOTH, LEADING or TRAILING, not {}", Quoted(word));
}

int64_t PositionAt(string_view text, size_t offset) {
  return offset == kNotFound ? 0 : CountCodePoints(text.substr(0, offset)) + 1;
}

// Occurrences may overlap. Requires a needle that is not empty.
size_t FindForward(string_view text, string_view needle, int64_t start, int64_t occurrence) {
  size_t found =
      FindText(text, needle, FirstCodePoints(text, std::max<int64_t>(start, 1) - 1).size());
  while (--occurrence > 0 && found != kNotFound) found = FindText(text, needle, found + 1);
  return found;
}

size_t FindBackward(string_view text, string_view needle, int64_t start, int64_t occurrence) {
  text.remove_suffix(LastCodePoints(text, start - 1).value_or(text).size());
  size_t found = text.rfind(needle);
  while (--occurrence > 0 && found != kNotFound) {
    found = found == 0 ? kNotFound : text.rfind(needle, found - 1);
  }
  return found;
}

int64_t Locate(string_view needle, string_view text, std::optional<int64_t> start) {
  return needle.empty() ? 1 : PositionAt(text, FindForward(text, needle, start.value_or(1), 1));
}

Checked<int64_t> Instr(string_view text, string_view needle, std::optional<int64_t> from,
                       std::optional<int64_t> nth) {
  const int64_t start = from.value_or(1);
  const int64_t occurrence = nth.value_or(1);
  if (occurrence <= 0) return {0, Fault::kBadArgument};
  if (start == 0) return {0};
  if (needle.empty()) return {start > 0 ? 1 : CountCodePoints(text) + 1};
  return {PositionAt(text, start > 0 ? FindForward(text, needle, start, occurrence)
                                     : FindBackward(text, needle, FromEnd(start), occurrence))};
}

KernelPtr InstrKernel(const Expr& call) {
  return Vectorize(internal::AsLambda<Instr>(Instr), call.arguments.size() == 4);
}

bool StartsWith(string_view text, string_view prefix) { return text.starts_with(prefix); }
bool EndsWith(string_view text, string_view suffix) { return text.ends_with(suffix); }

void AddSearches(Registry& registry) {
  const Type integer(TypeId::kInt);
  const auto locate = Signature({Text, Text, Integer}, integer, 1);
  registry.Add({"POSITION", "POSITION(part IN string [FROM start])",
                "Where the part first occurs, counting from 1; 0 if nowhere.", locate,
                Each<Locate>});
  registry.Add(
      {"LOCATE", "LOCATE(part, string[, start])", "The same as POSITION.", locate, Each<Locate>});
  registry.Add({"INSTR", "INSTR(string, part[, start[, n > 0]])",
                "Where the part occurs for the nth time; a negative start searches backward.",
                Signature({Text, Text, Integer, Integer}, integer, 2), InstrKernel});
  const auto test = Signature({TextOrBytes, TextOrBytes}, Type(TypeId::kBoolean));
  registry.Add({"STARTSWITH", "STARTSWITH(string or bytes, prefix)",
                "Whether it starts with the prefix.", test, Each<StartsWith>});
  registry.Add({"ENDSWITH", "ENDSWITH(string or bytes, suffix)", "Whether it ends with the suffix.",
                test, Each<EndsWith>});
}

void AddTrimming(Registry& registry) {
  registry.Add({"TRIM", "TRIM([BOTH | LEADING | TRAILING] [characters] FROM string)",
                "Without any of the characters, by default spaces, at those ends.",
                PartOf(2, {Text, Text, Text}), TrimKernel});
  const auto rule = PartOf(0, {Text, Text}, 1);
  registry.Add({"LTRIM", "LTRIM(string[, characters])", "TRIM at the start.", rule,
                Each<Trim<true, false>>});
  registry.Add(
      {"RTRIM", "RTRIM(string[, characters])", "TRIM at the end.", rule, Each<Trim<false, true>>});
  registry.Add({"BTRIM", "BTRIM(string[, characters])", "TRIM at both ends.",
                Signature({Text, Text}, Type::String(), 1), Each<Trim<true, true>>});
}

}  // namespace

void AddSubstrings(Registry& registry) {
  const auto length = Signature({Text}, Type(TypeId::kInt));
  registry.Add({"CHAR_LENGTH", "CHAR_LENGTH(string)", "The number of code points.", length,
                Each<CountCodePoints>});
  registry.Add({"CHARACTER_LENGTH", "CHARACTER_LENGTH(string)", "The same as CHAR_LENGTH.", length,
                Each<CountCodePoints>});

  const auto substring = PartOf(0, {Text, Integer, Integer}, 1);
  registry.Add(
      {"SUBSTRING", "SUBSTRING(string FROM start [FOR length])",
       "A part, counting from 1, or from the end if start is negative. NULL for a negative length.",
       substring, Each<Substring>});
  registry.Add({"SUBSTR", "SUBSTR(string, start[, length])", "The same as SUBSTRING.", substring,
                Each<Substring>});
  const auto end = PartOf(0, {Text, Integer});
  registry.Add({"LEFT", "LEFT(string, n)", "The first n characters.", end, Each<Left>});
  registry.Add({"RIGHT", "RIGHT(string, n)", "The last n characters.", end, Each<Right>});
  AddTrimming(registry);
  AddSearches(registry);
}

}  // namespace weir::expr
