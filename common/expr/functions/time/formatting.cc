// From times to text.

#include "common/expr/functions/time/date_formatter.h"
#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/time/zone_names.h"
#include "common/expr/prepared.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using Formatter = InDialect<DateFormatter, Dialect::kDateTimeFormatter>;
using SimpleFormatter = InDialect<DateFormatter, Dialect::kSimpleDateFormat>;
using MaybeText = Checked<std::optional<std::string_view>>;

WallClock ClockOfMicros(TimeZone zone) { return {Type::TimestampLtz(6), zone}; }

// Rows come in rough order of time, so most lie in the day or the minute of the one before, and
// share its text.
class SharedTextKernel final : public LoopKernel {
 public:
  SharedTextKernel(DateFormatter formatter, TimeZone zone)
      : LoopKernel(Traits{}), formatter_(std::move(formatter)), clock_(ClockOfMicros(zone)) {}

 private:
  bool Fill(std::span<const ColumnPtr> arguments, Column& result, std::span<Fault>) override {
    const auto times = arguments.front()->Values<int64_t>();
    const auto texts = result.MutableValues<StringRef>();
    const int64_t step = formatter_.step() / 1000;
    StringRef text;
    int64_t begin = 0;  // Of the local times that have `text`.
    int64_t end = 0;
    for (size_t row = 0; row < times.size(); ++row) {
      const int64_t local = ToLocalTicks(times[row], clock_.zone());
      if (local < begin || local >= end) {
        text = result.Store(formatter_.Format(times[row], clock_));
        begin = local - FloorModulo(local, step);
        end = begin + step;
      }
      texts[row] = text;
    }
    return false;
  }

  DateFormatter formatter_;
  WallClock clock_;
};

KernelPtr FormatTimestamp(const Expr& call, const EvaluationContext& context) {
  const Type& type = call.arguments[0]->type;
  const TimeZone zone = ZoneOf(type, context);
  const bool has_zone = type.id() == TypeId::kTimestampLtz;
  Prepared<Formatter> patterns(*call.arguments[1]);
  const bool is_constant = patterns.is_constant();
  if (is_constant) {
    const DateFormatter& formatter = *patterns.Get({});
    if (formatter.shows_zone() && !has_zone) {
      throw Invalid("a TIMESTAMP has no zone or offset to write; CAST it to TIMESTAMP_LTZ");
    }
    if (type.layout() == Layout::kInt64 && formatter.step() >= kNanosPerSecond) {
      return std::make_unique<SharedTextKernel>(formatter, zone);
    }
  }
  return Vectorize(
      [patterns = std::move(patterns), clock = WallClock(type, zone), has_zone](
          Int128 time, std::string_view pattern) mutable -> Checked<std::string_view> {
        DateFormatter* formatter = patterns.Get(pattern);
        if (formatter == nullptr || (formatter->shows_zone() && !has_zone)) {
          return {{}, Fault::kBadArgument};
        }
        return {formatter->Format(time, clock)};
      },
      !is_constant);
}

KernelPtr FormatText(const Expr& call) {
  Prepared<SimpleFormatter> patterns(*call.arguments[1]);
  const bool can_fail = !patterns.is_constant();
  return Vectorize(
      [patterns = std::move(patterns), clock = ClockOfMicros({}),
       parser = DateParser(kDefaultPattern, Dialect::kSimpleDateFormat)](
          std::string_view text, std::string_view pattern) mutable -> MaybeText {
        DateFormatter* formatter = patterns.Get(pattern);
        if (formatter == nullptr) return {{}, Fault::kBadArgument};
        const auto parsed = parser.Parse(text);
        if (!parsed) return {};
        return {formatter->Format(parsed->time.micros(), clock)};
      },
      can_fail);
}

KernelPtr FormatSeconds(const Expr& call, const EvaluationContext& context) {
  Prepared<SimpleFormatter> patterns(*call.arguments[1]);
  const bool can_fail = !patterns.is_constant();
  return Vectorize(
      [patterns = std::move(patterns), clock = ClockOfMicros(context.zone())](
          int64_t seconds, std::string_view pattern) mutable -> MaybeText {
        DateFormatter* formatter = patterns.Get(pattern);
        if (formatter == nullptr) return {{}, Fault::kBadArgument};
        const Int128 micros = Int128{seconds} * kTicksPerSecond<int64_t>;
        if (!clock.Holds(micros)) return {};
        return {formatter->Format(micros, clock)};
      },
      can_fail);
}

std::optional<Type> FormatSecondsRule(Arguments& arguments) {
  if (arguments.size() == 1) arguments.push_back(Literal(kDefaultPattern, Type::String()));
  return Signature({Integer, Text}, Type::String())(arguments);
}

KernelPtr ConvertZone(const Expr& call) {
  return Vectorize([sources = Prepared<NamedZone>(*call.arguments[1]),
                    targets = Prepared<NamedZone>(*call.arguments[2]),
                    parser = DateParser(kDefaultPattern, Dialect::kSimpleDateFormat),
                    formatter = SimpleFormatter(kDefaultPattern), utc = ClockOfMicros({})](
                       std::string_view text, std::string_view from,
                       std::string_view to) mutable -> std::optional<std::string_view> {
    const auto parsed = parser.Parse(text);
    std::optional<TimeZone>& source = sources.Get(from)->zone;
    std::optional<TimeZone>& target = targets.Get(to)->zone;
    if (!parsed || !source || !target) return std::nullopt;
    const auto instant = InstantOf(*parsed, *source, TimeZone::Repeated::kSecond);
    if (!instant) return std::nullopt;
    const int64_t local = ToLocalTicks(*instant, *target);
    if (!IsTimestampInRange(local)) return std::nullopt;
    return formatter.Format(local, utc);
  });
}

}  // namespace

void AddTimeFormatting(Registry& registry) {
  const Type string = Type::String();
  registry.Add({"DATE_FORMAT", "DATE_FORMAT(timestamp, pattern)",
                "The time as text, by a pattern of Java's DateTimeFormatter.",
                Signature({AnyTimestamp, Text}, string), FormatTimestamp});
  registry.Add({"DATE_FORMAT", "DATE_FORMAT(string, pattern)",
                "Rewrites yyyy-MM-dd HH:mm:ss by a SimpleDateFormat pattern; NULL for other text.",
                Signature({Text, Text}, string), FormatText});
  registry.Add({"FROM_UNIXTIME", "FROM_UNIXTIME(seconds[, pattern])",
                "That instant as text in the session's zone, by a SimpleDateFormat pattern.",
                FormatSecondsRule, FormatSeconds});
  registry.Add(
      {"CONVERT_TZ", "CONVERT_TZ(string, from_zone, to_zone)",
       "Moves yyyy-MM-dd HH:mm:ss to another zone; NULL for other text or an unknown zone.",
       Signature({Text, Text, Text}, string), ConvertZone});
}

}  // namespace weir::expr
