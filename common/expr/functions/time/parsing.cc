// From text to times. Text that names no time gives NULL.

#include <algorithm>

#include "common/data/number_text.h"
#include "common/data/time_text.h"
#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/time/zone_names.h"
#include "common/expr/prepared.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using Parser = InDialect<DateParser, Dialect::kDateTimeFormatter>;
using SimpleParser = InDialect<DateParser, Dialect::kSimpleDateFormat>;
using MaybeTime = std::optional<int64_t>;

// Of the forms that CAST reads, only yyyy-M-d[ H:m:s[.fraction]].
MaybeTime ParsePlainTimestamp(std::string_view text) {
  int64_t micros = 0;
  if (!ParseTimestamp(text, 3, micros) || text[4] != '-' || !IsDigit(text.back())) return {};
  const size_t blank = text.find(' ');
  const auto colons = std::ranges::count(text, ':');
  if (blank == std::string_view::npos ? colons > 0 : colons != 2 || NamesOffset(text)) return {};
  return micros;
}

// To the millisecond. As in Flink, a plain timestamp is read whatever the pattern.
std::optional<ParsedTime> ParseEitherWay(const DateParser& parser, std::string_view text) {
  if (auto parsed = parser.Parse(text)) {
    parsed->time.nanos -= parsed->time.nanos % kNanosPerMilli;
    return parsed;
  }
  const MaybeTime plain = ParsePlainTimestamp(TrimBlanks(text));
  if (!plain) return std::nullopt;
  return ParsedTime{WallTime::OfTicks(*plain)};
}

// Calls `read` with the parser for the second argument, the text, and the third argument if any.
template <typename Compiled, typename Read>
KernelPtr ByPattern(const Expr& call, Read read) {
  Prepared<Compiled> patterns(*call.arguments[1]);
  const bool can_fail = !patterns.is_constant();
  return Vectorize(
      [patterns = std::move(patterns), read = std::move(read)](
          std::string_view text, std::string_view pattern,
          std::optional<std::string_view> third) mutable -> Checked<MaybeTime> {
        const DateParser* parser = patterns.Get(pattern);
        if (parser == nullptr) return {{}, Fault::kBadArgument};
        return {read(*parser, text, third.value_or(""))};
      },
      can_fail);
}

KernelPtr ToTimestamp(const Expr& call) {
  if (call.arguments.size() == 1) return Each<ParsePlainTimestamp>(call);
  return ByPattern<Parser>(call, [](const DateParser& parser, std::string_view text, auto) {
    const auto parsed = ParseEitherWay(parser, text);
    return parsed ? MaybeTime(parsed->time.micros()) : std::nullopt;
  });
}

KernelPtr ToInstant(const Expr& call) {
  if (call.arguments.size() == 1) {
    return Vectorize([](std::string_view text) {
      int64_t micros = 0;
      return ParseTimestamp(text, 3, micros) ? MaybeTime(micros) : std::nullopt;
    });
  }
  return ByPattern<Parser>(call, [zones = Prepared<NamedZone>(*call.arguments[2])](
                                     const DateParser& parser, std::string_view text,
                                     std::string_view name) mutable {
    const auto parsed = ParseEitherWay(parser, text);
    std::optional<TimeZone>& zone = zones.Get(name)->zone;
    return parsed && zone ? InstantOf(*parsed, *zone, TimeZone::Repeated::kFirst) : std::nullopt;
  });
}

std::optional<Type> ToInstantRule(Arguments& arguments) {
  if (arguments.size() == 2) arguments.push_back(Literal("UTC", Type::String()));
  return Signature({Text, Text, Text}, Type::TimestampLtz(3), 2)(arguments);
}

// Whole units of `micros_each` since 1970, as SimpleDateFormat reads them in `zone`.
KernelPtr CountSinceEpoch(const Expr& call, TimeZone zone, int64_t micros_each) {
  return ByPattern<SimpleParser>(
      call, [zone, micros_each](const DateParser& parser, std::string_view text, auto) mutable {
        const auto parsed = parser.Parse(text);
        const MaybeTime instant =
            parsed ? InstantOf(*parsed, zone, TimeZone::Repeated::kSecond) : std::nullopt;
        return instant ? MaybeTime(FloorDivide(*instant, micros_each)) : std::nullopt;
      });
}

KernelPtr ToDate(const Expr& call) {
  if (call.arguments.size() == 2) return CountSinceEpoch(call, {}, kTicksPerDay<int64_t>);
  return Vectorize([parser = Parser("y[-M[-d]]")](std::string_view text) {
    const auto parsed = parser.Parse(text.substr(0, text.find(' ')));
    return parsed ? MaybeTime(parsed->time.day) : std::nullopt;
  });
}

KernelPtr ToSeconds(const Expr& call, const EvaluationContext& context) {
  return CountSinceEpoch(call, context.zone(), kTicksPerSecond<int64_t>);
}

std::optional<Type> ToSecondsRule(Arguments& arguments) {
  if (arguments.size() == 1) arguments.push_back(Literal(kDefaultPattern, Type::String()));
  return Signature({Text, Text}, Type(TypeId::kBigInt))(arguments);
}

}  // namespace

void AddTimeParsing(Registry& registry) {
  registry.Add({"TO_DATE", "TO_DATE(string[, pattern])",
                "The DATE that the text names, by a SimpleDateFormat pattern; or NULL.",
                Signature({Text, Text}, Type(TypeId::kDate), 1), ToDate});
  registry.Add({"TO_TIMESTAMP", "TO_TIMESTAMP(string[, pattern])",
                "The TIMESTAMP(3) that the text names, by a DateTimeFormatter pattern; or NULL.",
                Signature({Text, Text}, Type::Timestamp(3), 1), ToTimestamp});
  registry.Add({"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(string[, pattern[, zone]])",
                "The instant that the text names in the zone, by default UTC; or NULL.",
                ToInstantRule, ToInstant});
  registry.Add({"UNIX_TIMESTAMP", "UNIX_TIMESTAMP(string[, pattern])",
                "The seconds from 1970 to that time in the session's zone; or NULL.", ToSecondsRule,
                ToSeconds});
}

}  // namespace weir::expr
