#include <gmock/gmock.h>

#include <random>

#include "tests/support/errors.h"
#include "tests/unit/common/formats/format_fixture.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Schema kColumns = {{"id", kInt}, {"name", kText}, {"price", Type::Decimal(6, 2)}};

Rows Read(std::string_view text, const Options& options = {}, const Schema& columns = kColumns) {
  const auto format = FormatOf("csv", columns, options);
  const Rows rows = Decode(*format, columns, text);
  EXPECT_EQ(Decode(*format, columns, text, 1), rows) << text;
  return rows;
}

TEST(CsvDecoder, ReadsFilesAsPeopleSaveThem) {
  const Rows rows = {"1|ana|2.50", "2|bo|NULL"};
  for (const char* text : {
           "1,ana,2.5\n2,bo,\n",
           "1,ana,2.5\r\n\r\n  \r\n2,bo,",
           "1,ana,2.5\r2,bo,\r",
           "\"1\",\"ana\" , 2.50 ,\n2.0,bo,\"\"\n",
           "id,name,price\n1,ana,2.5\n,,\n2,bo,\n,,\n",
           "\"id\";\"name\";\"price\"\n1;ana;2.5\n2;bo;\n",
           "id\tname\tprice\n1\tana\t2.5\n2\tbo\t\n",
           "sep=|\n1|ana|2.5\n2|bo|\n",
           "id, name, price\n1, \"ana\", 2.5\n2, bo, \n",
           "\n\"PRICE\", Name ,unused,Id\n2.5,ana,x,1\n,bo,y,2\n",
       }) {
    EXPECT_EQ(Read(text), rows) << text;
  }
  EXPECT_THAT(Read("id,name,price"), ElementsAre());
  EXPECT_THAT(Read("1,\"a,\r\n\"\"b\"\"\",\n2,5\" nail,\n,,"),
              ElementsAre("1|a,\r\n\"b\"|NULL", "2|5\" nail|NULL", "NULL||NULL"));
}

TEST(CsvDecoder, FollowsItsOptions) {
  const std::tuple<Options, std::string, Rows> cases[] = {
      {{{"csv.field-delimiter", "\\t"}}, "1\t\"a\"\t\n", {"1|a|NULL"}},
      {{{"csv.field-delimiter", "\\u0001"}}, "1\1a,b\0012\n", {"1|a,b|2.00"}},
      {{{"csv.field-delimiter", ","}, {"csv.ignore-parse-errors", "true"}},
       "id;name;price",
       {"NULL|NULL|NULL"}},
      {{{"csv.quote-character", "'"}}, "1,'it''s, \"',1", {"1|it's, \"|1.00"}},
      {{{"csv.disable-quote-character", "true"}}, "1,\"a,1", {"1|\"a|1.00"}},
      {{{"csv.escape-character", "\\"}}, "1,a\\,\\t,1\n2,\"\\\"\",", {"1|a,\t|1.00", "2|\"|NULL"}},
      {{{"csv.allow-comments", "true"}}, "# \"x\nid,name,price\n1,#,\n#2", {"1|#|NULL"}},
      {{{"csv.null-literal", "n/a"}}, "n/a,n/a,n/a\n1,N/A,", {"NULL|NULL|NULL", "1|N/A|NULL"}},
      {{{"csv.ignore-parse-errors", "true"}},
       "x,a,1\n2\n3,c,1,9\n4,\"d\"x,1\n5,\"e,1\n6,f,1",
       {"NULL|a|1.00", "2|NULL|NULL", "6|f|1.00"}},
  };
  for (const auto& [options, text, rows] : cases) EXPECT_EQ(Read(text, options), rows) << text;
}

TEST(CsvDecoder, NamesLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"1,\"a\nb\",1\r\n\nten,c,1", "4: column 'id': 'ten' is not a valid INT"},
      {"1;ana;2,5", "semicolons, so set 'csv.field-delimiter' = ';'"},
      {"\"1\";\"ana\";\"2\"", "semicolons"},
      {"1,ana,2,5", "decimal comma"},
      {"1,ana,\"2,5\"", "decimal comma"},
      {"1.000,ana,1", "'1.000' is not a valid INT"},
      {"1,ana,1\n2,bo,NA", "'csv.null-literal' = 'NA'"},
      {"Sales\n\nid,name,price\n", "1: there is a title or other text above the header on line 3"},
      {",Sales,\nid,name,price\n", "title"},
      {"id,name,prize\n", "lacks the table's column 'price'; did you mean 'prize'?"},
      {"id,name,price,id\n", "names the column 'id' twice"},
      {"nr,who,cost\n", "if this line is a header"},
      {"1,a,1\nid,name,price\n", "this line is a header"},
      {"1,a,1\n2,Zo\xeb,1", "2: the text is not UTF-8"},
      {"1,a,1\n2,\"b,1\n3,c,1\n", "2: a quote is never closed"},
      {"1,a", "has 2 field(s), but the table has 3"},
      {"1,a,1\n" + std::string(200'000, ','), "limit of 100000 fields"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Decode(*FormatOf("csv", kColumns), kColumns, text).back(), HasSubstr(message));
  }
}

TEST(CsvDecoder, ReadsSomeFieldsOfARow) {
  const auto format = FormatOf("csv", {{"x", kInt}, {"r", Type::Row({{"a", kInt}, {"b", kText}})}});
  EXPECT_THAT(Decode(*format, {{"r", Type::Row({{"b", kText}})}}, "bad,bad;Ida\n2,\n3,1;2;3"),
              ElementsAre("(Ida)", "NULL", HasSubstr("needs 2 parts")));
}

TEST(CsvEncoder, WritesWhatFlinkWrites) {
  const Schema columns = {{"s", kText}, {"d", Type::Decimal(6, 2)}, {"z", Type::TimestampLtz(3)}};
  EXPECT_EQ(Encode(*FormatOf("csv", columns),
                   BatchOf(columns, {"a b|100|2024-01-01 08:00:01.120", "a;b|-12.5|NULL"})),
            "\"a b\",1E+2,\"2024-01-01 08:00:01.12Z\"\na;b,-12.5,\n");
}

TEST(CsvEncoder, KeepsRowsThatLookLikeAHeaderOrABlankLine) {
  const Schema columns = {{"word", kText}};
  const Rows rows = {"Word", "", " ", "word"};
  EXPECT_EQ(Read(Encode(*FormatOf("csv", columns), BatchOf(columns, rows)), {}, columns), rows);
}

TEST(CsvEncoder, RefusesWhatWouldNotReadBack) {
  const auto format = FormatOf("csv", kColumns, {{"csv.disable-quote-character", "true"}});
  EXPECT_THAT(ErrorOf([&] { Encode(*format, BatchOf(kColumns, {"1|a,b|1"})); }),
              HasSubstr("column 'name': 'a,b' would not read back"));
}

TEST(CsvEncoder, RandomRowsReadBackInEveryDialect) {
  const Schema columns = {{"a", kText}, {"x", Type(TypeId::kDouble)}, {"b", kText}};
  const std::vector<std::string> pieces = {"a", "n", ",", ";",  "\"", "'", "\\",
                                           "#", " ", ".", "\n", "\r", "é", "\t"};
  std::mt19937 random(1);
  const auto text = [&] {
    std::string value;
    for (size_t left = random() % 5; left > 0; --left) value += pieces[random() % pieces.size()];
    return random() % 9 == 0 ? "NULL" : value;
  };
  for (Options options : std::vector<Options>{
           {},
           {{"csv.field-delimiter", "."}, {"csv.quote-character", "'"}},
           {{"csv.field-delimiter", "\\t"}, {"csv.escape-character", "\\"}},
           {{"csv.disable-quote-character", "true"},
            {"csv.escape-character", "\\"},
            {"csv.allow-comments", "true"}},
       }) {
    options["csv.null-literal"] = "\\N";
    Rows rows;
    for (int i = 0; i < 300; ++i) rows.push_back(text() + (i % 2 ? "|-0.5|" : "|NULL|") + text());
    const std::string written = Encode(*FormatOf("csv", columns, options), BatchOf(columns, rows));
    EXPECT_EQ(Read(written, options, columns), rows);
  }
}

}  // namespace
}  // namespace weir::testing
