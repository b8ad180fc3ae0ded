#include "common/expr/expr_proto.h"
#include "tests/unit/common/expr/support.h"

namespace weir::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Value {
  Type type;
  std::string text;  // Or "NULL".
};

Value B(const char* text) { return {kBoolean, text}; }
Value I(const char* text) { return {kInt, text}; }
Value L(const char* text) { return {kBigInt, text}; }
Value X(const char* text) { return {kDouble, text}; }
Value S(const char* text) { return {kString, text}; }
Value D(int precision, int scale, const char* text) {
  return {Type::Decimal(precision, scale), text};
}
Value T(int precision, const char* text) { return {Type::Timestamp(precision), text}; }
const Value kNull = {Type(), "NULL"};
constexpr const char* kLowest = "-9223372036854775808";

struct Case {
  std::string function;
  std::vector<Value> arguments;
  std::string expected;  // "value: TYPE", or "error: " and a part of the message.
  Type target;           // Of a cast.
};

std::string RunCase(const Case& test, bool constant) {
  Schema schema;
  Batch batch{.size = 2};
  std::vector<ExprPtr> arguments;
  for (const auto& [type, text] : test.arguments) {
    const Cell cell = text == "NULL" ? Cell() : Cell(text);
    arguments.push_back(!constant ? ColumnRef(schema.size(), type)
                        : cell    ? Literal(text, type)
                                  : NullLiteral(type));
    schema.push_back({std::string(1, static_cast<char>('a' + schema.size())), type});
    batch.columns.push_back(ColumnOf(type, {cell, std::nullopt}));
  }
  const ExprPtr call = test.function == "CAST"       ? Cast(arguments[0], test.target)
                       : test.function == "TRY_CAST" ? TryCast(arguments[0], test.target)
                                                     : Call(test.function, arguments);
  EXPECT_TRUE(*WithArguments(*call, call->arguments) == *call) << ToSql(*call, schema);
  const ExprPtr planned = FromProto(ToProto(*FoldConstants(call)), schema);
  try {
    const std::string value = Evaluate(schema, planned, batch).front();
    EXPECT_TRUE(value != "NULL" || call->type.nullable());
    return value + ": " + call->type.WithNullable(true).ToString();
  } catch (const Error&) {
    EXPECT_TRUE(CanFail(*call));
    throw;
  }
}

// Runs each case on literals and on columns, through a plan, beside a row of NULLs.
void ExpectCases(const std::vector<Case>& cases) {
  constexpr std::string_view kError = "error: ";
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& test = cases[i];
    for (const bool constant : {false, true}) {
      SCOPED_TRACE(fmt::format("case {}, {}, constant={}", i, test.function, constant));
      const std::string outcome = Outcome([&] { return RunCase(test, constant); });
      if (test.expected.starts_with(kError)) {
        EXPECT_THAT(outcome, StartsWith(kError));
        EXPECT_THAT(outcome, HasSubstr(test.expected.substr(kError.size())));
      } else {
        EXPECT_EQ(outcome, test.expected);
      }
    }
  }
}

TEST(Functions, IntegersAndFloats) {
  ExpectCases({
      {"+", {{kTinyInt, "100"}, I("100")}, "200: INT"},
      {"+", {{kTinyInt, "100"}, {kTinyInt, "100"}}, "error: does not fit TINYINT"},
      {"*", {I("2147483647"), I("2")}, "error: for 2147483647 and 2: overflow"},
      {"-", {L(kLowest), I("1")}, "error: CAST an operand to DECIMAL(38, 0)"},
      {"-", {L(kLowest)}, "error: overflow"},
      {"-", {I("NULL"), I("-2147483648")}, "NULL: INT"},
      {"+", {kNull, L("1")}, "NULL: BIGINT"},
      {"+", {I("3")}, "3: INT"},
      {"/", {I("-7"), I("2")}, "-3: INT"},
      {"/", {I("1"), I("0")}, "error: division by zero"},
      {"/", {I("NULL"), I("0")}, "NULL: INT"},
      {"/", {L(kLowest), I("-1")}, "error: overflow"},
      {"%", {L(kLowest), I("-1")}, "0: INT"},
      {"mod", {L("-9000000000"), I("123")}, "-87: INT"},
      {"MOD", {X("2.5"), I("2")}, "error: cannot apply 'MOD' to (DOUBLE, INT)"},
      {"/", {I("1"), X("0")}, "Infinity: DOUBLE"},
      {"-", {X("0")}, "-0.0: DOUBLE"},
      {"+", {L("9000000000"), {kFloat, "1.1"}}, "9.0E9: FLOAT"},
      {"+", {D(10, 3, "1234.565"), {kFloat, "1.1"}}, "1235.665000023842: DOUBLE"},
      {"+", {S("1"), I("1")}, "error: cannot apply '+' to (STRING, INT)"},
  });
}

TEST(Functions, Decimals) {
  const Value d = D(10, 3, "-1234.565");
  const Value e = D(5, 2, "0.07");
  const Value w = D(38, 18, "12345678901234567890.123456789012345678");
  ExpectCases({
      {"+", {d, e}, "-1234.495: DECIMAL(11, 3)"},
      {"-", {d, I("7")}, "-1241.565: DECIMAL(14, 3)"},
      {"*", {d, e}, "-86.41955: DECIMAL(16, 5)"},
      {"*", {D(4, 3, "0.908"), L("9000000000")}, "8172000000.000: DECIMAL(24, 3)"},
      {"/", {d, e}, "-17636.642857143: DECIMAL(18, 9)"},
      {"/", {d, I("3")}, "-411.52166666666667: DECIMAL(21, 14)"},
      {"/", {d, D(5, 2, "0")}, "error: division by zero"},
      {"MOD", {d, e}, "-0.045: DECIMAL(6, 3)"},
      {"MOD", {D(30, 0, "17"), I("5")}, "2: INT"},
      {"+", {w, w}, "24691357802469135780.24691357802469136: DECIMAL(38, 17)"},
      {"*", {w, D(2, 1, "1.5")}, "18518518351851851835.1851851835185185: DECIMAL(38, 16)"},
      {"/", {w, I("7")}, "1763668414462081127.160493827001763668: DECIMAL(38, 18)"},
      {"*", {w, w}, "error: does not fit DECIMAL(38, 6)"},
      {"-", {d}, "1234.565: DECIMAL(10, 3)"},
  });
}

TEST(Functions, Time) {
  const Value leap = {kDate, "2024-02-29"};
  const Value second = {kMillis, "1000"};
  ExpectCases({
      {"-", {T(3, "1970-01-01 00:00:00.5"), second}, "1969-12-31 23:59:59.500: TIMESTAMP(3)"},
      {"+",
       {second, T(9, "2024-01-01 00:00:00.000000001")},
       "2024-01-01 00:00:01.000000001: TIMESTAMP(9)"},
      {"+", {T(0, "1968-01-31 10:00:00"), {kMonths, "1"}}, "1968-02-29 10:00:00: TIMESTAMP(0)"},
      {"-", {leap, {kMonths, "12"}}, "2023-02-28: DATE"},
      {"+", {leap, {kMillis, "+1 01:00:00"}}, "2024-03-01: DATE"},
      {"-", {leap, second}, "2024-02-29: DATE"},
      {"+", {leap, kNull}, "NULL: DATE"},
      {"+", {T(0, "9999-12-31 23:59:59"), second}, "error: outside the years"},
      {"-", {T(3, "2024-01-01"), {kMillis, kLowest}}, "error: outside the years"},
      {"-", {leap, {kMonths, kLowest}}, "error: outside the years"},
      {"-", {T(3, "2024-03-01 01:00:00.25"), leap}, "+1 01:00:00.250: INTERVAL DAY TO SECOND"},
      {"*", {I("-3"), {kMonths, "5"}}, "-1-03: INTERVAL YEAR TO MONTH"},
      {"*", {second, D(2, 1, "2.5")}, "+0 00:00:02.500: INTERVAL DAY TO SECOND"},
      {"/", {second, I("8")}, "+0 00:00:00.125: INTERVAL DAY TO SECOND"},
      {"+", {second, second}, "+0 00:00:02.000: INTERVAL DAY TO SECOND"},
      {"+", {second, {kMonths, "1"}}, "error: cannot apply '+'"},
      {"TO_TIMESTAMP_LTZ", {L("-1")}, "1969-12-31 23:59:59.999: TIMESTAMP_LTZ(3)"},
      {"TO_TIMESTAMP_LTZ", {X("2.5"), I("0")}, "1970-01-01 00:00:02.500: TIMESTAMP_LTZ(3)"},
      {"TO_TIMESTAMP_LTZ", {L("900000000000000"), I("0")}, "NULL: TIMESTAMP_LTZ(3)"},
      {"TO_TIMESTAMP_LTZ", {L("1"), I("6")}, "error: TO_TIMESTAMP_LTZ"},
      {"TO_TIMESTAMP_LTZ", {S("soon")}, "NULL: TIMESTAMP_LTZ(3)"},
      {"TO_TIMESTAMP_LTZ", {S("2"), S("d")}, "1970-01-02 00:00:00.000: TIMESTAMP_LTZ(3)"},
  });
}

TEST(Functions, Comparisons) {
  const char* yes = "TRUE: BOOLEAN";
  const char* no = "FALSE: BOOLEAN";
  const char* unknown = "NULL: BOOLEAN";
  ExpectCases({
      {"=", {D(6, 2, "12.50"), D(3, 1, "12.5")}, yes},
      {">", {D(38, 0, "1e37"), D(38, 38, "0.9")}, yes},
      {"<", {D(38, 0, "-1e37"), D(38, 38, "-0.9")}, yes},
      {"<>", {L("9007199254740993"), D(20, 0, "9007199254740992")}, yes},
      {"<=", {D(6, 2, "0.10"), X("0.1")}, yes},
      {"=", {X("NaN"), X("NaN")}, no},
      {"=", {X("0"), X("-0")}, yes},
      {"<", {S("zoo"), S("éclair")}, yes},
      {"<", {B("false"), B("true")}, yes},
      {"=", {kNull, kNull}, unknown},
      {">", {T(9, "2024-02-29 00:00:00.000000001"), {kDate, "2024-02-29"}}, yes},
      {">=", {T(3, "2024-02-29"), {Type::TimestampLtz(6), "2024-02-29 00:00:00.000001"}}, no},
      {">", {T(3, "2000-12-31 23:59:59.1"), S("2000-12-31 23:59:59")}, yes},
      {">", {T(3, "2024-02-29"), S("yesterday")}, "error: 'yesterday'"},
      {"=", {{kDate, "2024-02-29"}, S("2024-02-29 10:00:00")}, yes},
      {">", {I("100"), S("9")}, yes},
      {"=", {I("7"), S("7")}, "error: cannot apply '='"},
      {"=", {B("true"), I("1")}, "error: cannot apply '='"},
      {"IS DISTINCT FROM", {I("0"), kNull}, yes},
      {"IS NOT DISTINCT FROM", {I("NULL"), X("NULL")}, yes},
      {"IN", {S("a rather long string"), S("x"), S("a rather long string")}, yes},
      {"IN", {L("4"), I("9"), I("3")}, no},
      {"IN", {I("4"), I("3"), kNull}, unknown},
      {"IN", {I("0"), D(2, 1, "0.0"), kNull}, yes},
      {"IN", {I("7"), S("8"), S("7")}, yes},
      {"IN", {X("2"), X("3"), X("NaN"), X("2"), X("1")}, yes},
  });
}

TEST(Functions, Logic) {
  ExpectCases({
      {"AND", {kNull, B("false")}, "FALSE: BOOLEAN"},
      {"AND", {B("true"), kNull, B("true")}, "NULL: BOOLEAN"},
      {"OR", {kNull, B("true")}, "TRUE: BOOLEAN"},
      {"OR", {B("false"), kNull}, "NULL: BOOLEAN"},
      {"AND", {B("true"), I("1")}, "error: 'AND'"},
      {"NOT", {kNull}, "NULL: BOOLEAN"},
      {"IS NOT TRUE", {kNull}, "TRUE: BOOLEAN"},
      {"IS FALSE", {kNull}, "FALSE: BOOLEAN"},
      {"IS FALSE", {B("false")}, "TRUE: BOOLEAN"},
      {"IS NOT FALSE", {B("false")}, "FALSE: BOOLEAN"},
      {"IS NOT NULL", {S("")}, "TRUE: BOOLEAN"},
      {"CASE", {kNull, I("1"), B("true"), I("2"), D(3, 2, "0.25")}, "2.00: DECIMAL(12, 2)"},
      {"CASE", {B("true"), {Type::Char(1), "a"}, {Type::Char(3), "abc"}}, "a: VARCHAR(3)"},
      {"CASE", {B("true"), I("1"), S("a")}, "error: common type"},
      {"IF", {kNull, I("1"), X("2")}, "2.0: DOUBLE"},
      {"COALESCE", {kNull, D(38, 18, "5.5"), D(38, 2, "1")}, "5.50: DECIMAL(38, 2)"},
      {"IFNULL", {S("NULL"), S("none")}, "none: STRING"},
      {"NULLIF", {I("7"), D(2, 1, "7.0")}, "NULL: INT"},
      {"NULLIF", {I("7"), kNull}, "7: INT"},
      {"ROW", {I("NULL"), S("NULL")}, "(NULL, NULL): ROW<`EXPR$0` INT, `EXPR$1` STRING>"},
  });
}

TEST(Functions, Strings) {
  const char* yes = "TRUE: BOOLEAN";
  const char* no = "FALSE: BOOLEAN";
  ExpectCases({
      {"||", {{Type::Char(1), "a"}, {Type::Char(2), "bc"}}, "abc: CHAR(3)"},
      {"||", {S("more than twelve, n="), I("1")}, "more than twelve, n=1: STRING"},
      {"||", {kNull, S("a")}, "NULL: STRING"},
      {"||",
       {{Type::Bytes(), "\xff"}, {Type::Bytes(), "a"}},
       "\xff"
       "a: BYTES"},
      {"||", {I("1"), I("2")}, "error: cannot apply '||'"},
      {"LIKE", {S("Größe"), S("Gr__e")}, yes},
      {"LIKE", {S("ö"), S("%__")}, no},
      {"LIKE", {S("abcabc"), S("%c%%c")}, yes},
      {"LIKE", {S("aab"), S("%ab")}, yes},
      {"LIKE", {S("abab"), S("%ba")}, no},
      {"LIKE", {S(""), S("%")}, yes},
      {"LIKE", {S("a"), S("")}, no},
      {"LIKE", {S("A1"), S("a%")}, no},
      {"LIKE", {S("a_"), S("a\\_")}, yes},
      {"LIKE", {S("C:\\x"), S("C:\\%")}, yes},
      {"LIKE", {S("axb"), S("a!_b"), S("!")}, no},
      {"LIKE", {S("5%é"), S("_é%éé"), S("é")}, yes},
      {"LIKE", {S("a"), S("a!"), S("!")}, "error: ESCAPE"},
      {"LIKE", {S("a"), S("a"), S("")}, "error: ESCAPE"},
  });
}

TEST(Functions, Casts) {
  ExpectCases({
      {"CAST", {S(" -12.9 ")}, "-12: INT", kInt},
      {"CAST", {S("-.9")}, "0: INT", kInt},
      {"CAST", {S("128")}, "error: does not fit TINYINT", kTinyInt},
      {"CAST", {S("1e1")}, "error: '1e1': not a valid INT", kInt},
      {"TRY_CAST", {S("maybe")}, "NULL: BOOLEAN", kBoolean},
      {"TRY_CAST", {S("2024-02-30")}, "NULL: DATE", kDate},
      {"CAST", {S("2012-03")}, "2012-03-01: DATE", kDate},
      {"CAST", {D(6, 2, "-99.99")}, "-99: INT", kInt},
      {"CAST", {D(6, 2, "-99.95")}, "-100.0: DECIMAL(4, 1)", Type::Decimal(4, 1)},
      {"CAST", {D(6, 2, "99.95")}, "error: use TRY_CAST", Type::Decimal(3, 1)},
      {"TRY_CAST", {I("100")}, "NULL: DECIMAL(3, 1)", Type::Decimal(3, 1)},
      {"CAST", {I("-5")}, "-5.00: DECIMAL(30, 2)", Type::Decimal(30, 2)},
      {"CAST", {L("2147483648")}, "error: does not fit INT", kInt},
      {"CAST", {X("-128.9")}, "-128: TINYINT", kTinyInt},
      {"CAST", {X("9223372036854775808")}, "error: does not fit BIGINT", kBigInt},
      {"TRY_CAST", {X("NaN")}, "NULL: INT", kInt},
      {"CAST", {X("2.675")}, "2.68: DECIMAL(5, 2)", Type::Decimal(5, 2)},
      {"CAST", {D(38, 30, "0.1")}, "0.1: DOUBLE", kDouble},
      {"CAST", {{kFloat, "1.1"}}, "1.100000023841858: DOUBLE", kDouble},
      {"CAST", {B("true")}, "1.0: DECIMAL(3, 1)", Type::Decimal(3, 1)},
      {"CAST", {D(3, 2, "0.01")}, "TRUE: BOOLEAN", kBoolean},
      {"CAST", {S("héllo")}, "hél: VARCHAR(3)", Type::Varchar(3)},
      {"CAST", {S("é")}, "é  : CHAR(3)", Type::Char(3)},
      {"CAST", {X("2.5e10")}, "2.5E10: STRING", kString},
      {"CAST", {{Type::Bytes(), "\xff"}}, "\uFFFD: STRING", kString},
      {"CAST", {T(3, "1969-12-31 23:59:59.9")}, "1969-12-31: DATE", kDate},
      {"CAST",
       {T(9, "1969-12-31 23:59:59.999999999")},
       "1969-12-31 23:59:59.99: TIMESTAMP(2)",
       Type::Timestamp(2)},
      {"CAST",
       {{kDate, "0001-01-01"}},
       "0001-01-01 00:00:00.0000000: TIMESTAMP_LTZ(7)",
       Type::TimestampLtz(7)},
      {"CAST", {kNull}, "NULL: DATE", kDate},
      {"CAST", {L("1")}, "error: use TO_TIMESTAMP_LTZ", Type::Timestamp(3)},
      {"TRY_CAST", {{kDate, "2024-01-01"}}, "error: cannot cast DATE to INT", kInt},
  });
}

TEST(Functions, UnknownNames) {
  ExpectCases({
      {"COALESE", {I("1")}, "error: did you mean 'COALESCE'"},
      {"ROUNDD", {I("1")}, "error: 'ROUNDD'; did you mean 'ROUND'"},
      {"PARSE_JSON", {S("1")}, "error: PARSE_JSON is not implemented"},
      {"IFNULL", {}, "error: cannot apply 'IFNULL' to ()"},
  });
}

}  // namespace
}  // namespace weir::testing
