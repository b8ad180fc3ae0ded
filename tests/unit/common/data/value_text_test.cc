#include "common/data/value_text.h"

#include <absl/time/time.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "common/data/calendar.h"
#include "common/data/number_text.h"
#include "common/data/time_text.h"

namespace weir {
namespace {

constexpr const char* kRefused = "refused";

std::string Reprint(const Type& type, std::string_view text) {
  const auto column = Column::Make(type, 1);
  if (!ParserFor(type)(text, *column, 0)) return kRefused;
  std::string out;
  AppendText(*column, 0, out);
  return out;
}

void ExpectTexts(const Type& type, const std::vector<std::pair<std::string, std::string>>& cases,
                 const std::vector<std::string>& refused) {
  for (const auto& [text, printed] : cases) {
    EXPECT_EQ(Reprint(type, text), printed) << text;
    EXPECT_EQ(Reprint(type, printed), printed);
  }
  for (const std::string& text : refused) EXPECT_EQ(Reprint(type, text), kRefused) << text;
}

TEST(ValueText, Booleans) {
  ExpectTexts(Type(TypeId::kBoolean), {{"true", "TRUE"}, {" No ", "FALSE"}, {"1", "TRUE"}},
              {"maybe", "", "2", "tru"});
}

TEST(ValueText, Integers) {
  ExpectTexts(Type(TypeId::kTinyInt), {{" +127\t", "127"}, {"-128", "-128"}, {"-0", "0"}},
              {"128", "-129", "", "-", "+-1", "1.9", "1 2", "1e1"});
  ExpectTexts(
      Type(TypeId::kBigInt),
      {{"-9223372036854775808", "-9223372036854775808"}, {"0000000000000000000000042", "42"}},
      {"9223372036854775808", "18446744073709551617", "--9223372036854775807"});
}

TEST(ValueText, FloatsPrintAsInJava) {
  ExpectTexts(Type(TypeId::kDouble),
              {{"1", "1.0"},
               {"+.5", "0.5"},
               {"-0", "-0.0"},
               {"1200", "1200.0"},
               {"9999999", "9999999.0"},
               {"1e7", "1.0E7"},
               {"0.001", "0.001"},
               {"0.00012", "1.2E-4"},
               {"nan", "NaN"},
               {"-Infinity", "-Infinity"}},
              {"", "x1", "1e", "1,5", "+-1"});
  ExpectTexts(Type(TypeId::kFloat), {{"1.1", "1.1"}, {"16777217", "1.6777216E7"}}, {});
}

TEST(ValueText, EveryDoubleReadsBack) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    const auto value = std::bit_cast<double>(random());
    std::string text;
    AppendDouble(value, text);
    double read = 0;
    ASSERT_TRUE(ParseDouble(text, read)) << text;
    ASSERT_TRUE(read == value || std::isnan(value)) << text;
  }
}

TEST(ValueText, DecimalsRoundHalfAwayFromZero) {
  ExpectTexts(Type::Decimal(6, 2),
              {{"1.005", "1.01"},
               {"-2.675", "-2.68"},
               {".5", "0.50"},
               {"7.", "7.00"},
               {"1e3", "1000.00"},
               {"5e-3", "0.01"},
               {"-0.004", "0.00"},
               {"0e2000000000", "0.00"},
               {"1e-2000000000", "0.00"},
               {"9999.994", "9999.99"}},
              {"9999.995", "1e2000000000", ".", "", "1e", "1e 1", "1.2.3", "NaN"});
  const std::string nines(38, '9');
  ExpectTexts(Type::Decimal(38, 0), {{"-" + nines, "-" + nines}}, {nines + ".5", nines + "9"});
  ExpectTexts(Type::Decimal(38, 38), {{"." + nines, "0." + nines}}, {"1"});
}

TEST(ValueText, Dates) {
  ExpectTexts(Type(TypeId::kDate),
              {{"2024-2-9", "2024-02-09"},
               {"2024/02/29", "2024-02-29"},
               {"0001-01-01", "0001-01-01"},
               {"9999-12-31", "9999-12-31"}},
              {"2024-02-30", "2100-02-29", "0000-01-01", "2024-13-01", "2024-02/03", "24-02-03"});
}

TEST(ValueText, Timestamps) {
  ExpectTexts(Type::Timestamp(3),
              {{"2024-03-01 08:05:00", "2024-03-01 08:05:00.000"},
               {"2024-03-01T08:05:00.98765Z", "2024-03-01 08:05:00.987"},
               {" 2021-4-15 4:00 ", "2021-04-15 04:00:00.000"},
               {"2024/03/01", "2024-03-01 00:00:00.000"},
               {"2024-03-01T01:00:00.5+05:30", "2024-02-29 19:30:00.500"},
               {"2024-03-01 01:00:00 -0800", "2024-03-01 09:00:00.000"},
               {"1969-12-31 23:59:59.9999", "1969-12-31 23:59:59.999"}},
              {"2024-02-30 00:00:00", "2024-03-01 24:00:00", "2024-03-01 08:60:00",
               "2024-03-01 08:05:60", "2024-03-01 08:05:00.", "2024-03-01 08:05:00x",
               "2024-03-01 08:05:0:", "2024-03-01 08;05:00", "2024-0\xB3-01 08:05:00",
               "2024-03-01 08:05:00+19:00", "0001-01-01 00:00:00+01", "yesterday", ""});
  ExpectTexts(Type::TimestampLtz(9),
              {{"0001-01-01 00:00:00.000000001", "0001-01-01 00:00:00.000000001"},
               {"9999-12-31 23:59:59.9999999999", "9999-12-31 23:59:59.999999999"}},
              {});
  ExpectTexts(Type::Timestamp(0), {{"1900-01-01 00:00:01.9", "1900-01-01 00:00:01"}}, {});
}

TEST(ValueText, TimestampsAgreeWithAbseil) {
  std::mt19937_64 random(2);
  std::uniform_int_distribution<int64_t> anywhere(kFirstDay * kTicksPerDay<int64_t>,
                                                  kLastDay * kTicksPerDay<int64_t>);
  for (int i = 0; i < 5000; ++i) {
    const int64_t micros = anywhere(random);
    const std::string expected = absl::FormatTime(
        "%E4Y-%m-%d %H:%M:%E6S", absl::FromUnixMicros(micros), absl::UTCTimeZone());
    std::string printed;
    AppendTimestamp(micros, 6, printed);
    ASSERT_EQ(printed, expected);
    for (const std::string& text : {expected, expected + "Z"}) {
      int64_t read = 0;
      ASSERT_TRUE(ParseTimestamp(text, 6, read)) << text;
      ASSERT_EQ(read, micros) << text;
    }
  }
}

TEST(ValueText, Intervals) {
  ExpectTexts(Type(TypeId::kIntervalDayTime),
              {{"93784005", "+1 02:03:04.005"},
               {"-1", "-0 00:00:00.001"},
               {"9223372036854775807", "+106751991167 07:12:55.807"}},
              {"1 day", "+106751991168 00:00:00"});
  ExpectTexts(
      Type(TypeId::kIntervalYearMonth),
      {{"14", "+1-02"}, {"-3", "-0-03"}, {"-9223372036854775808", "-768614336404564650-08"}},
      {"1-12"});
}

}  // namespace
}  // namespace weir
