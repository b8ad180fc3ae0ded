// What the conformance cases cannot show: where Flink is wrong or fails, and the clock.

#include <absl/time/time.h>

#include <random>

#include "common/data/local_time.h"
#include "common/expr/expr_proto.h"
#include "tests/unit/common/expr/support.h"

namespace weir::testing {
namespace {

using ::testing::HasSubstr;

ExprPtr Str(std::string_view text) { return Literal(text, kString); }
ExprPtr Date(std::string_view text) { return Literal(text, kDate); }
ExprPtr Time(std::string_view text, int digits = 0) { return Literal(text, Type::Time(digits)); }
ExprPtr Stamp(std::string_view text, int digits = 0) {
  return Literal(text, Type::Timestamp(digits));
}
ExprPtr Utc(std::string_view text) { return Literal(text, Type::TimestampLtz(0)); }

// As a user in `zone` sees it.
std::string ValueIn(std::string_view zone_name, const ExprPtr& expr,
                    const Clock& clock = SystemClock()) {
  TimeZone zone = TimeZone::Load(zone_name);
  const ExprPtr planned = FromProto(ToProto(*FoldConstants(expr)), {});
  Program program({}, {&planned, 1}, nullptr, EvaluationContext(zone, clock));
  return RowsOf(OnWallClock(program.Run({.size = 1}), zone)).front();
}

std::string Result(std::string_view function, const std::vector<ExprPtr>& arguments,
                   std::string_view zone = "Europe/Berlin") {
  return Outcome([&] { return ValueIn(zone, Call(function, arguments)); });
}

TEST(TimeFunctions, ClockFollowsTheZone) {
  struct NewYearsEve final : Clock {
    Instant Now() const override { return {}; }
    std::chrono::system_clock::time_point WallTime() const override {
      return EventTime(Duration(1'704'060'000'250));  // 2023-12-31 22:00:00.250 UTC.
    }
  };
  const auto in_tokyo = [](std::string_view function) {
    return ValueIn("Asia/Tokyo", Call(function, {}), NewYearsEve());
  };
  for (const char* name :
       {"NOW", "CURRENT_TIMESTAMP", "CURRENT_ROW_TIMESTAMP", "PROCTIME", "LOCALTIMESTAMP"}) {
    EXPECT_EQ(in_tokyo(name), "2024-01-01 07:00:00.250") << name;
  }
  EXPECT_EQ(in_tokyo("CURRENT_DATE"), "2024-01-01");
  EXPECT_EQ(in_tokyo("CURRENT_TIME"), "07:00:00");
  EXPECT_EQ(in_tokyo("LOCALTIME"), "07:00:00");
  EXPECT_EQ(in_tokyo("UNIX_TIMESTAMP"), "1704060000");
}

TEST(TimeFunctions, FieldsAreRightBefore1970) {
  EXPECT_EQ(Result("HOUR", {Stamp("1969-12-31 20:17:40")}), "20");
  EXPECT_EQ(Result("MINUTE", {Stamp("0001-01-01 00:17:40")}), "17");
  EXPECT_EQ(Result("SECOND", {Stamp("1969-12-31 20:17:40.5", 9)}), "40");
  EXPECT_EQ(Result("DAYOFMONTH", {Stamp("1969-12-31 20:17:40")}), "31");
  EXPECT_EQ(Result("EXTRACT", {Str("MILLISECOND"), Date("2024-02-29")}), "0");
}

TEST(TimeFunctions, TimeKeepsItsFraction) {
  const ExprPtr time = Time("23:59:59.123456789", 9);
  EXPECT_EQ(ValueIn("UTC", Cast(time, Type::Time(3))), "23:59:59.123");
  EXPECT_EQ(ValueIn("UTC", Cast(Stamp("1969-07-20 20:17:40.5", 1), Type::Time(3))), "20:17:40.500");
  EXPECT_EQ(Result("EXTRACT", {Str("NANOSECOND"), time}), "123456789");
  EXPECT_EQ(Result("+", {time, Literal("1000", kMillis)}), "00:00:00.123456789");
  EXPECT_EQ(Result("-", {time, Time("23:00")}), "+0 00:59:59.123");
  EXPECT_EQ(Result(">", {time, Time("23:59:59.123", 3)}), "TRUE");
  EXPECT_EQ(Result("CEIL", {time, Str("HOUR")}), "00:00:00.000000000");
  EXPECT_EQ(Result("TIMESTAMPADD", {Str("MICROSECOND"), Int(-1), Time("00:00")}),
            "23:59:59.999999");
}

TEST(TimeFunctions, RoundingFindsMidnightAcrossDaylightSaving) {
  EXPECT_EQ(Result("FLOOR", {Utc("2024-10-27 12:00"), Str("DAY")}), "2024-10-27 00:00:00");
  EXPECT_EQ(Result("FLOOR", {Utc("2024-07-01 12:00"), Str("YEAR")}), "2024-01-01 00:00:00");
  EXPECT_EQ(Result("CEIL", {Utc("2024-03-31 00:30"), Str("DAY")}), "2024-04-01 00:00:00");
  // That day began at one o'clock.
  EXPECT_EQ(Result("FLOOR", {Utc("2018-11-04 12:00"), Str("DAY")}, "America/Sao_Paulo"),
            "2018-11-04 01:00:00");
  const ExprPtr second_pass = Call("FLOOR", {Utc("2024-10-27 01:30"), Str("HOUR")});
  EXPECT_EQ(Result("=", {second_pass, Utc("2024-10-27 01:00")}), "TRUE");
}

TEST(TimeFunctions, CeilingIsTheFirstStartNotBefore) {
  EXPECT_EQ(Result("CEIL", {Stamp("2024-03-01 13:00"), Str("MONTH")}), "2024-04-01 00:00:00");
  EXPECT_EQ(Result("CEIL", {Date("2024-04-01"), Str("QUARTER")}), "2024-04-01");
  EXPECT_EQ(Result("CEIL", {Date("2020-01-01"), Str("DECADE")}), "2020-01-01");
}

TEST(TimeFunctions, DifferencesCountWholeUnitsEitherWay) {
  const auto between = [](const char* unit, const ExprPtr& from, const ExprPtr& to) {
    return Result("TIMESTAMPDIFF", {Str(unit), from, to});
  };
  EXPECT_EQ(between("MONTH", Stamp("2024-01-03 13:00"), Stamp("2024-01-03 12:00")), "0");
  EXPECT_EQ(between("MONTH", Stamp("2024-02-29 13:00"), Stamp("2024-01-31 12:00")), "-1");
  EXPECT_EQ(between("MILLISECOND", Stamp("2024-01-01"), Stamp("2024-01-01 0:0:1.5", 1)), "1500");
  EXPECT_EQ(between("NANOSECOND", Stamp("2024-01-01 0:0:0.000000007", 9), Date("2024-01-01")),
            "-7");
  EXPECT_EQ(between("HOUR", Date("2024-10-27"), Utc("2024-10-27 23:00")), "25");
  EXPECT_EQ(between("MINUTE", Time("10:00"), Time("08:30")), "-90");
  EXPECT_THAT(between("SECOND", Date("1900-01-01"), Date("2000-01-01")), HasSubstr("overflow"));
  EXPECT_THAT(between("DOW", Date("1900-01-01"), Date("2000-01-01")), HasSubstr("no unit DOW"));
}

TEST(TimeFunctions, TimestampMeetsAnInstantAsAnInstant) {
  const ExprPtr second_pass = Utc("2024-10-27 01:30");
  EXPECT_EQ(Result("<", {Stamp("2024-10-27 02:45"), second_pass}), "TRUE");
  EXPECT_EQ(Result("=", {Stamp("2024-10-27 02:30"), second_pass}), "FALSE");
  EXPECT_EQ(Result("=", {Utc("2024-10-27 00:30"), Stamp("2024-10-27 02:30")}), "TRUE");
  EXPECT_EQ(Result("=", {Utc("2024-10-27 00:30"), Str("2024-10-27 02:30:00")}), "TRUE");
}

TEST(TimeFunctions, LeavingTheCalendarIsAnError) {
  const auto outside = HasSubstr("outside the years 0001 to 9999");
  const ExprPtr most = Literal("9223372036854775807", kBigInt);
  EXPECT_THAT(Result("CEIL", {Stamp("9999-12-31 23:59:01"), Str("MINUTE")}), outside);
  EXPECT_THAT(Result("CEIL", {Date("9001-01-02"), Str("MILLENNIUM")}), outside);
  EXPECT_THAT(Result("FLOOR", {Date("0001-01-01"), Str("WEEK")}), outside);
  EXPECT_THAT(Result("TIMESTAMPADD", {Str("MICROSECOND"), most, Date("2024-01-01")}), outside);
  EXPECT_THAT(Result("TIMESTAMPADD", {Str("YEAR"), Int(8000), Date("2024-01-01")}), outside);
  EXPECT_EQ(Result("FROM_UNIXTIME", {most}), "NULL");
}

TEST(TimeFunctions, TextThatNamesNoTimeIsNull) {
  for (const char* text : {"2024-02-30 01:00:00", "2024-01-01 25:00:00", "0000-01-01 00:00:00",
                           "999999999999999999-999999999999999999-1 1:1:1", "soon", ""}) {
    SCOPED_TRACE(text);
    const ExprPtr pattern = Str("y-M-d H:m:s");
    EXPECT_EQ(Result("TO_TIMESTAMP", {Str(text)}), "NULL");
    EXPECT_EQ(Result("TO_TIMESTAMP", {Str(text), pattern}), "NULL");
    EXPECT_EQ(Result("TO_TIMESTAMP_LTZ", {Str(text)}), "NULL");
    EXPECT_EQ(Result("TO_DATE", {Str(text), pattern}), "NULL");
    EXPECT_EQ(Result("UNIX_TIMESTAMP", {Str(text)}), "NULL");
    EXPECT_EQ(Result("DATE_FORMAT", {Str(text), pattern}), "NULL");
    EXPECT_EQ(Result("CONVERT_TZ", {Str(text), Str("UTC"), Str("UTC")}), "NULL");
  }
  EXPECT_EQ(Result("CONVERT_TZ", {Str("2024-01-01 00:00:00"), Str("UTC"), Str("Mars")}), "NULL");
}

TEST(TimeFunctions, PatternsUseAllThatTheTextSays) {
  const auto read = [](const char* function, const char* text, const char* pattern) {
    return Result(function, {Str(text), Str(pattern)}, "Asia/Shanghai");
  };
  EXPECT_EQ(read("TO_TIMESTAMP_LTZ", "2024 01+05:00", "y HHXXX"), "2024-01-01 04:00:00.000");
  EXPECT_EQ(read("TO_TIMESTAMP_LTZ", "2024 Europe/Berlin", "y VV"), "2024-01-01 07:00:00.000");
  EXPECT_EQ(read("TO_TIMESTAMP", "30.12.2024 03", "dd.MM.YYYY hh"), "2024-12-30 03:00:00.000");
  EXPECT_EQ(read("UNIX_TIMESTAMP", "1970 8:0:1.999999 CST", "y H:m:s.SSSSSS z"), "1");
  EXPECT_EQ(read("TO_DATE", "2024-03-05", "yyyy-MM-DD"), "NULL");
  EXPECT_EQ(Result("DATE_FORMAT", {Utc("2024-10-27 01:30"), Str("HH:mmXXX z ZZZZ x")}),
            "02:30+01:00 CET GMT+01:00 +01");
}

TEST(TimeFunctions, BadPatternsAreRefused) {
  const auto format = [](std::string_view pattern) {
    return Result("DATE_FORMAT", {Utc("2024-01-01"), Str(pattern)});
  };
  EXPECT_THAT(format("yyyy 'at"), HasSubstr("a quote is not closed"));
  EXPECT_THAT(format("HHH"), HasSubstr("too many H"));
  EXPECT_THAT(format("HH]"), HasSubstr("put ] in quotes"));
  EXPECT_THAT(format("p"), HasSubstr("p pads nothing"));
  EXPECT_THAT(format("zzzz"), HasSubstr("not implemented"));
  EXPECT_THAT(format(std::string(1001, '[')), HasSubstr("longer than 1000 bytes"));

  const Schema schema = {{"pattern", kString}};
  const ExprPtr call = Call("TO_DATE", {Str("2024"), ColumnRef(0, kString)});
  EXPECT_THAT(Outcome([&] {
                return Evaluate(schema, call, BatchOf(schema, {"y", "q"})).front();
              }),
              HasSubstr("'q'"));
}

// Abseil is the model. Times come in runs, so that rows share their text.
TEST(TimeFunctions, AgreeWithAbseilInAllYears) {
  const Schema schema = {{"t", Type::TimestampLtz(6)}};
  const ExprPtr time = ColumnRef(0, schema[0].type);
  const auto extract = [&](const char* unit) { return Call("EXTRACT", {Str(unit), time}); };
  const ExprPtr exact = Str("EEE d MMMM yyyy hh:mm:ss.SSSSSS a XXXXX");
  const std::vector<ExprPtr> columns = {
      Call("DATE_FORMAT", {time, Str("yyyy-MM-dd DDD EEEE MMM HH:mm")}),
      extract("ISOYEAR"),
      extract("WEEK"),
      extract("ISODOW"),
      extract("HOUR"),
      extract("MINUTE"),
      Call("=", {Call("TO_TIMESTAMP", {Call("DATE_FORMAT", {time, exact}), exact}),
                 Cast(time, Type::Timestamp(3))})};
  std::mt19937_64 random(4);
  for (const std::string name : {"UTC", "America/Los_Angeles", "Australia/Lord_Howe"}) {
    absl::TimeZone model;
    ASSERT_TRUE(absl::LoadTimeZone(name, &model));
    const auto times = Column::Make(schema[0].type, 3000);
    std::vector<std::string> expected;
    int64_t micros = 0;
    for (int64_t& value : times->MutableValues<int64_t>()) {
      constexpr int64_t kDay = kTicksPerDay<int64_t>;
      std::uniform_int_distribution<int64_t> anywhere((kFirstDay + 9) * kDay,
                                                      (kLastDay - 9) * kDay);
      value = micros = expected.size() % 3 == 0 ? anywhere(random) : micros + 25'000'000;
      const auto text = [&](const char* format) {
        return absl::FormatTime(format, absl::FromUnixMicros(micros), model);
      };
      const auto number = [&](const char* format) { return std::stoi(text(format)); };
      expected.push_back(fmt::format("{}|{}|{}|{}|{}|{}|TRUE", text("%E4Y-%m-%d %j %A %b %H:%M"),
                                     number("%G"), number("%V"), number("%u"), number("%H"),
                                     number("%M")));
    }
    Program program(schema, columns, nullptr, EvaluationContext(TimeZone::Load(name)));
    const auto rows = RowsOf(program.Run({.size = times->size(), .columns = {times}}));
    for (size_t row = 0; row < rows.size(); ++row) ASSERT_EQ(rows[row], expected[row]) << name;
  }
}

}  // namespace
}  // namespace weir::testing
