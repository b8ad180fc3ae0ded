// What the recorded cases cannot show: limits, and where Weir differs from Flink on purpose.

#include <random>

#include "common/expr/expr_proto.h"
#include "common/expr/function.h"
#include "tests/unit/common/expr/support.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

ExprPtr Str(std::string_view text) { return Literal(text, kString); }

std::string Computed(std::string_view function, std::vector<ExprPtr> arguments) {
  return Outcome([&] {
    const ExprPtr planned = FromProto(ToProto(*FoldConstants(Call(function, arguments))), {});
    return Evaluate({}, planned, {.size = 1}).front();
  });
}

TEST(TextFunctions, CountCodePointsInEmoji) {
  EXPECT_EQ(Computed("LPAD", {Str("😀"), Int(3), Str("🙂")}), "🙂🙂😀");
  EXPECT_EQ(Computed("RPAD", {Str("😀😀"), Int(1), Str("x")}), "😀");
  EXPECT_EQ(Computed("OVERLAY", {Str("😀😀😀"), Str("x"), Int(2)}), "😀x😀");
  EXPECT_EQ(Computed("REGEXP_INSTR", {Str("😀a"), Str("a")}), "2");
  EXPECT_EQ(Computed("JSON_QUOTE", {Str("😀\x01")}), R"("\ud83d\ude00\u0001")");
}

TEST(TextFunctions, LongResultsAreRefused) {
  const ExprPtr most = Literal("9223372036854775807", kBigInt);
  const ExprPtr long_text = Call("REPEAT", {Str("a"), Int(1 << 20)});
  const auto too_long = HasSubstr("longer than 64 MiB");
  EXPECT_THAT(Computed("REPEAT", {Str("ab"), most}), too_long);
  EXPECT_THAT(Computed("LPAD", {Str("a"), most, Str("xy")}), too_long);
  EXPECT_THAT(Computed("CONCAT", std::vector(65, long_text)), too_long);
  EXPECT_THAT(Computed("REPLACE", {long_text, Str("a"), long_text}), too_long);
  EXPECT_THAT(Computed("PRINTF", {Str("%2000000000d"), Int(1)}), too_long);
  EXPECT_EQ(FoldConstants(long_text)->kind, Expr::Kind::kCall);
}

TEST(TextFunctions, BadConstantsAreErrorsWhenPlanning) {
  const auto planned = [](std::string_view function, const ExprPtr& constant) {
    return Outcome([&] { return Call(function, {ColumnRef(0, kString), constant})->function; });
  };
  EXPECT_THAT(planned("REGEXP", Str("(a")), HasSubstr("'(a' is invalid: a ) is missing"));
  EXPECT_THAT(planned("REGEXP_COUNT", Str("a{2,1}")), HasSubstr("is invalid"));
  EXPECT_THAT(planned("REGEXP", Str(std::string(1000, '('))), HasSubstr("nested too deeply"));
  EXPECT_THAT(planned("REGEXP", Str("(?<=a{1,2})b")), HasSubstr("not implemented"));
  EXPECT_THAT(planned("SIMILAR TO", Str("(a")), HasSubstr("is invalid"));
  EXPECT_THAT(planned("ENCODE", Str("UTF-8//IGNORE")), HasSubstr("no character set"));
  EXPECT_THAT(planned("SHA2", Int(100)), HasSubstr("no SHA2 of 100 bits"));
}

TEST(TextFunctions, OnlyBacktrackingCanGiveUp) {
  const ExprPtr text = Str(std::string(60, 'a') + "!");
  EXPECT_EQ(Computed("REGEXP", {text, Str("^(a|aa)+$")}), "FALSE");
  EXPECT_EQ(Computed("REGEXP_EXTRACT", {text, Str("^(a|aa)+b|a(!)"), Int(2)}), "!");
  EXPECT_THAT(Computed("REGEXP", {text, Str("^(?=a)(a|aa)+$")}), HasSubstr("backtracks too much"));
}

TEST(TextFunctions, PrintfTakesDecimals) {
  EXPECT_EQ(Computed("PRINTF", {Str("%,.2f"), Literal("-1234.565", Type::Decimal(7, 3))}),
            "-1,234.57");
  EXPECT_THAT(Computed("PRINTF", {Str("%tY"), Int(0)}), HasSubstr("not implemented"));
}

TEST(JsonFunctions, AValueOfAnotherTypeIsConvertedOrAnError) {
  const auto value = [](std::string_view json, const Type& type) {
    return Computed("JSON_VALUE", {Str(json), Str("$"), Str("NULL"), NullLiteral(), Str("DEFAULT"),
                                   Int(-1), NullLiteral(type)});
  };
  EXPECT_EQ(value("1", kDouble), "1.0");
  EXPECT_EQ(value("\"9000000000\"", kBigInt), "9000000000");
  EXPECT_EQ(value("1.5", kInt), "-1");
}

TEST(JsonFunctions, WhatIsWrittenIsUtf8) {
  EXPECT_EQ(Computed("JSON_STRING", {Call("FROM_BASE64", {Str("w6n/")})}), "\"é\uFFFD\"");
}

TEST(JsonFunctions, NestingIsLimited) {
  const auto is_json = [](size_t levels) {
    return Computed("IS JSON",
                    {Str(std::string(levels, '[') + std::string(levels, ']')), Str("VALUE")});
  };
  EXPECT_EQ(is_json(1000), "TRUE");
  EXPECT_EQ(is_json(1001), "FALSE");
}

TEST(MathFunctions, OverflowIsAnError) {
  EXPECT_THAT(Computed("ABS", {Literal("-2147483648", kInt)}), HasSubstr("does not fit INT"));
  EXPECT_THAT(Computed("ROUND", {Literal("125", kTinyInt), Int(-1)}), HasSubstr("overflow"));
  EXPECT_THAT(Computed("ROUND", {Literal(std::string(38, '9'), Type::Decimal(38, 0)), Int(-1)}),
              HasSubstr("overflow"));
}

TEST(MathFunctions, FoldingKeepsTheTypeOfARounding) {
  const ExprPtr price = Literal("1.255", Type::Decimal(4, 3));
  EXPECT_EQ(Computed("ROUND", {price, Int(2)}), "1.26");
  EXPECT_EQ(Computed("ROUND", {price, Call("+", {Int(1), Int(1)})}), "1.260");
}

TEST(MathFunctions, DoublesRoundAsTheirDecimalsDo) {
  std::mt19937_64 random(1);
  const Schema schema = {{"d", Type::Decimal(15, 5)}};
  std::vector<std::string> rows(2000);
  for (std::string& row : rows) {
    row =
        fmt::format("{}e-{}", static_cast<int64_t>(random()) >> (31 + random() % 30), random() % 6);
  }
  const ExprPtr exact = ColumnRef(0, schema[0].type);
  for (const char* function : {"ROUND", "TRUNCATE"}) {
    for (int decimals = -2; decimals <= 5; ++decimals) {
      const ExprPtr differs = Call("<>", {Call(function, {exact, Int(decimals)}),
                                          Call(function, {Cast(exact, kDouble), Int(decimals)})});
      EXPECT_THAT(Evaluate(schema, exact, BatchOf(schema, rows), differs), ElementsAre());
    }
  }
}

TEST(MathFunctions, RandomCallsAreNeitherFoldedNorMerged) {
  const ExprPtr shared = Call("RAND", {});
  const auto equal = [](const ExprPtr& a, const ExprPtr& b) {
    return Evaluate({}, FromProto(ToProto(*FoldConstants(Call("=", {a, b}))), {}), {.size = 2});
  };
  EXPECT_THAT(equal(shared, shared), ElementsAre("TRUE", "TRUE"));
  EXPECT_THAT(equal(shared, Call("RAND", {})), ElementsAre("FALSE", "FALSE"));
  EXPECT_THAT(Evaluate({}, FoldConstants(Call("RAND_INTEGER", {Int(1), Int(10)})), {.size = 3}),
              ElementsAre("5", "8", "7"));
}

// Three strings, made of what patterns and formats give meaning to, and two integers.
std::vector<ExprPtr> OddValues(std::mt19937& random) {
  static const std::vector<std::string_view> kPieces = {
      "a",  "é",    "😀", "\xff", "\xe6", " ", "%", "s",   "f",  "1", "0",       ".",   "$",
      "\\", "\\u",  "(",  ")",    "[",    "]", "{", "}",   "\"", "'", "?",       "*",   ":",
      ",",  "[?(@", "<",  "=",    "|",    "^", "-", "\\p", "\n", "/", "http://", "\\Q", "&&"};
  static const std::vector<std::string_view> kIntegers = {
      "0", "1", "2", "-1", "-3", "300", "9223372036854775807", "-9223372036854775808"};
  std::vector<ExprPtr> values;
  for (int i = 0; i < 3; ++i) {
    std::string text;
    for (size_t n = random() % 7; n > 0; --n) text += kPieces[random() % kPieces.size()];
    values.push_back(Str(text));
  }
  for (int i = 0; i < 2; ++i)
    values.push_back(Literal(kIntegers[random() % kIntegers.size()], kBigInt));
  return values;
}

TEST(TextFunctions, OddArgumentsGiveAValueOrAnErrorForTheUser) {
  const std::vector<std::vector<int>> shapes = {{0},       {3},       {0, 1},      {0, 3},
                                                {0, 1, 2}, {0, 1, 3}, {0, 3, 1},   {0, 3, 4},
                                                {3, 4},    {3, 0, 1}, {0, 1, 3, 4}};
  std::mt19937 random(1);
  size_t computed = 0;
  for (const auto& [name, overloads] : expr::Registry::Get().all()) {
    for (const std::vector<int>& shape : shapes) {
      for (int round = 0; round < 40; ++round) {
        const std::vector<ExprPtr> values = OddValues(random);
        std::vector<ExprPtr> arguments;
        for (const int index : shape) arguments.push_back(values[index]);
        try {
          computed += Evaluate({}, Call(name, arguments), {.size = 1}).size();
        } catch (const Error& error) {
          ASSERT_NE(error.code(), ErrorCode::kInternal) << name << ": " << error.what();
          if (std::string_view(error.what()).starts_with("cannot apply")) break;
        }
      }
    }
  }
  EXPECT_GT(computed, 5000);
}

}  // namespace
}  // namespace weir::testing
