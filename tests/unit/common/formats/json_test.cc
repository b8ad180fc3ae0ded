#include <gmock/gmock.h>

#include "common/formats/json/json_writer.h"
#include "tests/unit/common/formats/format_fixture.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Schema kColumns = {{"n", kInt}, {"s", kText}, {"r", Type::Row({{"a", kInt}, {"b", kText}})}};

Rows Read(std::string_view text, const Schema& columns = kColumns, const Options& options = {}) {
  const auto format = FormatOf("json", columns, options);
  const Rows rows = Decode(*format, columns, text);
  EXPECT_EQ(Decode(*format, columns, text, 1), rows) << text;
  return rows;
}

TEST(JsonDecoder, ReadsRecords) {
  const std::pair<std::string, Rows> cases[] = {
      {R"({"n":1,"s":"a text too long to be inline","r":{"b":"x","a":2}})",
       {"1|a text too long to be inline|(2, x)"}},
      {"\n { \"n\" : -7 , \"r\" : { } }\t\r\n\r\n{}", {"-7|NULL|(NULL, NULL)", "NULL|NULL|NULL"}},
      {R"({"other":{"n":[1,{"n":2}]},"N":3,"\u006e":4})", {"4|NULL|NULL"}},
      {R"({"n":1,"r":{"a":1},"s":"x","n":2,"r":{"b":"y"},"s":null})", {"2|NULL|(NULL, y)"}},
      {R"([{"n":1}, {"n":"2"}, {"n":3.0}])", {"1|NULL|NULL", "2|NULL|NULL", "3|NULL|NULL"}},
      {R"({"s":"Zo\u00eb \ud83d\ude00 é \"\\\/"})", {"NULL|Zoë 😀 é \"\\/|NULL"}},
      {R"({"s":{"k": [1.50, "a b", null]}})", {R"(NULL|{"k":[1.50,"a b",null]}|NULL)"}},
      {"[]\n", {}},
  };
  for (const auto& [text, rows] : cases) EXPECT_EQ(Read(text), rows) << text;
}

TEST(JsonDecoder, NamesLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"{}\n\n{\"n\":\"many\"}", "3: column 'n': 'many' is not a valid INT"},
      {R"({"r":{"a":1.9}})", "column 'r.a': '1.9' is not a valid INT"},
      {R"({"n":2147483648})", "'2147483648' is not a valid INT"},
      {R"({"n":{"a":1}})", R"('{"a":1}' is not a valid INT)"},
      {R"({"r":"text"})", "column 'r': 'text' is not a valid ROW"},
      {R"({"s":"\ud83d"})", "half a surrogate pair"},
      {"{\n\"n\":1}", "1: malformed JSON: the line ends"},
      {R"({"n":1}{"n":2})", "expected the end of the line at byte 8"},
      {"{}\r{}\r", "bare CR"},
      {R"({"unread":01})", "expected a value"},
      {R"({"n":1,})", "expected a key"},
      {"{\"unread\":\"caf\xe9\"}", "not UTF-8"},
      {"{\"x\":" + std::string(1000, '['), "nested deeper than the limit of 200"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text).back(), HasSubstr(message));
}

TEST(JsonDecoder, ChecksOnlyTheValuesThatAreRead) {
  EXPECT_THAT(Decode(*FormatOf("json", kColumns), {kColumns[1]}, R"({"n":"many","s":"x","r":5})"),
              ElementsAre("x"));
  EXPECT_THAT(Decode(*FormatOf("json", kColumns), {}, "{}\n{\"n\":true}"), ElementsAre("", ""));
}

TEST(JsonDecoder, IgnoresErrorsOnRequest) {
  EXPECT_THAT(Read("{\"n\":1,\"s\":\"lost\",\n[{\"n\":2},3]\n{\"n\":\"x\"}\n{\"n\":4}", kColumns,
                   {{"json.ignore-parse-errors", "true"}}),
              ElementsAre("NULL|NULL|NULL", "4|NULL|NULL"));
}

TEST(JsonDecoder, EnforcesNotNullWhereTheParentIsPresent) {
  EXPECT_THAT(Read("{}\n{\"r\":{}}", {{"r", Type::Row({{"a", kInt.NotNull()}})}}),
              ElementsAre("NULL", HasSubstr("2: column 'r.a' is declared NOT NULL")));
}

TEST(JsonDecoder, TimestampsOfOneMinuteAreStillChecked) {
  const auto lines = [](const Rows& times) {
    std::string text;
    for (const std::string& time : times) text += R"({"t":")" + time + "\"}\n";
    return text;
  };
  const Rows times = {"1969-12-31 23:59:01.250", "1969-12-31 23:59:59.999",
                      "1969-12-31 23:59:07",     "1969-12-31 23:58:07.000",
                      "1969-12-31T23:58:07.1Z",  "1969-12-31 23:58:61.000"};
  EXPECT_THAT(Read(lines(times), {{"t", Type::Timestamp(3)}}),
              ElementsAre(times[0], times[1], times[2] + ".000", times[3],
                          "1969-12-31 23:58:07.100", HasSubstr("6: column 't'")));
  EXPECT_THAT(Read(lines({times[0], times[1]}), {{"t", Type::Timestamp(1)}}),
              ElementsAre("1969-12-31 23:59:01.2", "1969-12-31 23:59:59.9"));
}

TEST(JsonDecoder, StillFindsItsColumnsAmongVeryManyKeys) {
  std::string text;
  Rows expected;
  for (int i = 0; i < 3000; ++i) {
    text += fmt::format("{{\"k{0}\":{{\"j{0}\":{{\"n\":0}}}},\"n\":{0}}}\n", i);
    expected.push_back(std::to_string(i));
  }
  EXPECT_EQ(Decode(*FormatOf("json", kColumns), {kColumns[0]}, text), expected);
}

const Schema kScalars = {{"d", Type::Decimal(12, 8)},  {"x", Type(TypeId::kDouble)},
                         {"z", Type::TimestampLtz(3)}, {"b", Type(TypeId::kBoolean)},
                         {"y", Type::Bytes()},         {"s", kText}};
const Rows kScalarRows = {"100.00000000|NaN|2024-01-01 08:00:01.120|TRUE|hi|\"\n\x01",
                          "-0.00000012|1.0E10|2024-01-01 08:00:00.000|NULL||é"};

TEST(JsonEncoder, WritesWhatFlinkWritesAndReadsItBack) {
  const std::string text = Encode(*FormatOf("json", kScalars), BatchOf(kScalars, kScalarRows));
  EXPECT_EQ(
      text,
      R"({"d":1E+2,"x":"NaN","z":"2024-01-01 08:00:01.12Z","b":true,"y":"aGk=","s":"\"\n\u0001"}
{"d":-1.2E-7,"x":1.0E10,"z":"2024-01-01 08:00:00Z","b":null,"y":"","s":"é"}
)");
  EXPECT_EQ(Read(text, kScalars), kScalarRows);
}

TEST(JsonEncoder, FollowsItsOptions) {
  const auto format = FormatOf("json", kScalars,
                               {{"json.timestamp-format.standard", "ISO-8601"},
                                {"json.encode.decimal-as-plain-number", "true"},
                                {"json.encode.ignore-null-fields", "true"}});
  EXPECT_EQ(Encode(*format, BatchOf(kScalars, {"1|NULL|2024-01-01 08:00:00|NULL|NULL|NULL"})),
            "{\"d\":1.00000000,\"z\":\"2024-01-01T08:00:00Z\"}\n");
}

TEST(JsonWriter, KeepsTheDeclaredDigitsByDefault) {
  std::string text;
  AppendJsonObject(std::span(kScalars).first(3), BatchOf(kScalars, kScalarRows).columns, 0, text);
  EXPECT_EQ(text, R"({"d":100.00000000,"x":"NaN","z":"2024-01-01 08:00:01.120"})");
}

}  // namespace
}  // namespace weir::testing
