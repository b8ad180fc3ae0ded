#include "jobmanager/sql/respell.h"
#include "tests/unit/jobmanager/sql/support.h"

namespace weir::sql {
namespace {

using ::testing::HasSubstr;

template <typename Describe>
void ExpectSelects(const Table& table, const Describe& describe) {
  for (const auto& [text, expected] : table) {
    const Script script{"a.sql", "SELECT 1 " + text};
    const QueryPtr query = std::get<QueryPtr>(Parser(script).Next()->body);
    EXPECT_EQ(describe(std::get<Select>(query->body)), expected) << text;
  }
}

std::string JoinTree(const TableReference& from) {
  if (const auto* table = std::get_if<TableName>(&from.source)) return table->path[0].text;
  if (!std::holds_alternative<JoinPtr>(from.source)) return "query";
  const Join& join = *std::get<JoinPtr>(from.source);
  std::string text = fmt::format("({} {}{} {}", JoinTree(join.left), join.natural ? "N" : "",
                                 "ILRF"[static_cast<int>(join.kind)], JoinTree(join.right));
  if (join.on) text += " " + Tree(*join.on);
  for (const Name& column : join.using_columns) text += " " + column.text;
  return text + ")";
}

TEST(ClausesTest, JoinsGroupFromTheLeft) {
  ExpectSelects(
      {{"FROM a, b CROSS JOIN c", "((a I b) I c)"},
       {"FROM a LEFT OUTER JOIN b ON x RIGHT JOIN c USING (k, l)", "((a L b .x) R c k l)"},
       {"FROM a x NATURAL FULL JOIN (b INNER JOIN c ON y)", "(a NF (b I c .y))"},
       {"FROM ((SELECT 1) q JOIN b ON x)", "(query I b .x)"},
       {"FROM ((SELECT 1) UNION ALL (SELECT 2)), ((TABLE b))", "(query I query)"}},
      [](const Select& select) { return JoinTree(*select.from); });
}

TEST(ClausesTest, GroupingSetsAreMultipliedOut) {
  ExpectSelects({{"GROUP BY a, (b, c), ()", ""},
                 {"GROUP BY a, ROLLUP (b, (c, d))", "[abcd][ab][a]"},
                 {"GROUP BY CUBE (a, b)", "[ab][a][b][]"},
                 {"GROUP BY GROUPING SETS ((a, b), (), ROLLUP (a)), c", "[abc][c][ac][c]"}},
                [](const Select& select) {
                  std::string text;
                  for (const GroupingSet& set : select.grouping_sets) {
                    text += "[";
                    for (const uint32_t key : set) text += select.keys[key]->path[0].text;
                    text += "]";
                  }
                  return text;
                });
}

TEST(ClausesTest, NullSortsLowestUnlessToldOtherwise) {
  ExpectExpressions(
      {{"f() OVER (PARTITION BY (a, b), c ORDER BY d, e DESC)", ".a .b .c .d+first .e-last "},
       {"f() OVER (w ORDER BY d NULLS LAST, e DESC NULLS FIRST ROWS 2 PRECEDING)",
        ".d+last .e-first "}},
      [](const Expression& call) {
        std::string text;
        for (const auto& key : call.over->partition_by) text += Tree(*key) + " ";
        for (const SortKey& key : call.over->order_by) {
          text += Tree(*key.value) + (key.descending ? "-" : "+") +
                  (key.nulls_first ? "first " : "last ");
        }
        return text;
      });
}

TEST(ClausesTest, TellsSubqueriesFromParentheses) {
  ExpectExpressions({{"((SELECT 1) + 2)", "(+ QUERY 2)"},
                     {"(a, b) NOT IN (SELECT 1, 2)", "(NOT (SOME .a .b))"},
                     {"a IN ((SELECT 1))", "(SOME .a)"},
                     {"a IN ((SELECT 1) UNION ALL (SELECT 2))", "(SOME .a)"},
                     {"a IN ((SELECT 1), 2)", "(IN .a QUERY 2)"},
                     {"a = ANY (TABLE t) OR a <> ALL (1, 2)", "(OR (SOME .a) (NOT (IN .a 1 2)))"},
                     {"NOT EXISTS (SELECT 1)", "(NOT SOME)"}},
                    Tree);
}

TEST(ClausesTest, KeywordsBecomeArguments) {
  ExpectExpressions({{"EXTRACT(dow FROM a)", "(EXTRACT DOW .a)"},
                     {"CEILING(a TO HOUR)", "(CEIL .a HOUR)"},
                     {"TIMESTAMPDIFF(SQL_TSI_DAY, a, b)", "(TIMESTAMPDIFF DAY .a .b)"},
                     {"TRIM(a)", "(TRIM BOTH   .a)"},
                     {"TRIM('x' FROM a)", "(TRIM BOTH x .a)"},
                     {"TRIM(LEADING FROM a)", "(TRIM LEADING   .a)"},
                     {"POSITION(a || b IN c FROM 2)", "(POSITION (|| .a .b) .c 2)"},
                     {"SUBSTRING(a FROM 1 FOR 2)", "(SUBSTRING .a 1 2)"},
                     {"OVERLAY(a PLACING b FROM 1)", "(OVERLAY .a .b 1)"},
                     {"a NOT SIMILAR TO b ESCAPE c", "(NOT (SIMILAR TO .a .b .c))"},
                     {"(a, b) OVERLAPS (c, d)", "(OVERLAPS .a .b .c .d)"},
                     {"a + INTERVAL n.m SECOND", "(+ .a (* .n.m 1000))"},
                     {"(a - b) DAY TO SECOND", "(- .a .b)"},
                     {"MAP[1, ARRAY[a]][1][2].b", "(.b (ITEM (ITEM (MAP 1 (ARRAY .a)) 1) 2))"},
                     {"ARRAY_AGG(a IGNORE NULLS)", "(ARRAY_AGG IGNORE NULLS .a)"},
                     {"a IS NOT JSON", "(NOT (IS JSON .a VALUE))"},
                     {"JSON_EXISTS(a, b UNKNOWN ON ERROR)", "(JSON_EXISTS .a .b UNKNOWN)"},
                     {"JSON_VALUE(a, b RETURNING INT DEFAULT 1 ON ERROR)",
                      "(JSON_VALUE .a .b NULL NULL DEFAULT 1 INT)"},
                     {"JSON_QUERY(a, b WITH ARRAY WRAPPER EMPTY OBJECT ON EMPTY)",
                      "(JSON_QUERY .a .b UNCONDITIONAL EMPTY OBJECT NULL STRING)"},
                     {"JSON_OBJECT(KEY 'a' VALUE NULL, key: 1 ABSENT ON NULL)",
                      "(JSON_OBJECT ABSENT a NULL .key 1)"},
                     {"JSON_ARRAY(NULL NULL ON NULL)", "(JSON_ARRAY NULL NULL)"},
                     {"JSON_ARRAYAGG(a NULL ON NULL)", "(JSON_ARRAYAGG NULL ON NULL .a)"}},
                    Tree);
}

TEST(ClausesTest, StringsAreDecoded) {
  ExpectExpressions({{R"(U&'\00E9\\\+01F600\D83D\DE00')", "é\\😀😀 CHAR(4)"},
                     {R"(u&'!0041\' UESCAPE '!')", "A\\ CHAR(2)"},
                     {R"(E'\t\x41\101\u00e9\'\\')", "\tAAé'\\ CHAR(6)"},
                     {"'a' -- more\n'b'", "ab CHAR(2)"},
                     {"x'4a4B'", "JK BINARY(2)"}},
                    [](const Expression& node) { return node.text + " " + node.type.ToString(); });
}

TEST(ClausesTest, RespellsAsDescribeShows) {
  ExpectExpressions({{"ts-interval '5'  seconds -- c\n", "`ts` - INTERVAL '5' SECOND"},
                     {"upper( r.`x y` [1] )||'a  b'", "UPPER(`r`.`x y`[1]) || 'a  b'"},
                     {"a-1 in(-2,-b)", "`a` - 1 IN (-2, - `b`)"}},
                    Respell);
}

TEST(ClausesTest, NamesMistakes) {
  for (const auto& [text, message] :
       Table{{"* FROM a JOIN b", "this join needs a condition"},
             {"* FROM (a, b) AS c", "a join takes no alias"},
             {"EXTRACT(HOURR FROM a)", "no unit of time; did you mean 'HOUR'?"},
             {"a OVERLAPS (b, c)", "OVERLAPS needs (start, end)"},
             {"ARRAY[]", "ARRAY needs at least one element"},
             {"SUM(a) IGNORE NULLS", "SUM takes neither"},
             {"JSON_VALUE(a, b NULL ON ERROR ERROR ON ERROR)", "ON ERROR is given twice"},
             {"f() OVER (ROWS BETWEEN CURRENT ROW AND 1 PRECEDING)", "ends before it starts"},
             {"1 WINDOW w AS (), w AS ()", "WINDOW defines 'w' twice"},
             {"x'ABC'", "two hex digits for each byte"},
             {R"(U&'\12')", "needs 4 hex digits"},
             {R"(U&'\D83Dx')", "U+D83D is no character"},
             {R"(E'\UFFFFFFFF')", "is no character"},
             {"'a' 'b'", "expected ';'"},
             {"1 GROUP BY CUBE (a" + Repeat(", a", 12) + ")", "more than 4096 grouping sets"},
             {"1 GROUP BY ROLLUP (a" + Repeat(", a", 1000) + ")", "keys together"}}) {
    EXPECT_THAT(ErrorIn("SELECT " + text), HasSubstr(message));
  }
}

}  // namespace
}  // namespace weir::sql
