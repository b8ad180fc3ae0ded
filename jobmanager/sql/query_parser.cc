#include <absl/strings/ascii.h>

#include "jobmanager/sql/grammar.h"
#include "jobmanager/sql/limits.h"

namespace weir::sql {
namespace {

QueryPtr ParseParenthesizedQuery(Tokens& tokens) {
  tokens.Expect("(");
  QueryPtr query = ParseQuery(tokens);
  tokens.Expect(")");
  return query;
}

std::optional<Name> AcceptAlias(Tokens& tokens) {
  if (tokens.Accept("AS") || tokens.SeesName()) return tokens.ExpectName("an alias");
  return std::nullopt;
}

TableArgument ParseTableArgument(Tokens& tokens) {
  TableArgument argument;
  if (tokens.Peek(1).Is("=>")) {
    argument.parameter = tokens.ExpectAnyName("a parameter name");
    tokens.Take();
  }
  const Span start = tokens.Peek().span;
  if (tokens.Accept("TABLE (")) {
    if (SeesQuery(tokens)) {
      argument.value = ParseQuery(tokens);
    } else {
      argument.value = TableName{tokens.ExpectPath("a table name")};
    }
    tokens.Expect(")");
  } else if (tokens.Accept("TABLE")) {
    argument.value = TableName{tokens.ExpectPath("a table name")};
  } else if (tokens.Accept("DESCRIPTOR (")) {
    argument.value = Descriptor{tokens.ExpectName("a column name")};
    tokens.Expect(")");
  } else if (SeesQuery(tokens)) {
    argument.value = ParseQuery(tokens);
  } else {
    argument.value = ParseExpression(tokens);
  }
  argument.span = tokens.Since(start);
  tokens.Refuse({"PARTITION BY"}, "PARTITION BY on a table argument");
  return argument;
}

TableFunction ParseTableFunction(Tokens& tokens) {
  tokens.Refuse({"SESSION"}, "the SESSION window");
  tokens.Refuse({"UNNEST", "ML_PREDICT", "VECTOR_SEARCH"});
  TableFunction function{tokens.ExpectName("a table function")};
  absl::AsciiStrToUpper(&function.name.text);
  tokens.Expect("(");
  do {
    function.arguments.push_back(ParseTableArgument(tokens));
  } while (tokens.Accept(","));
  tokens.Expect(")");
  return function;
}

TableReference ParseTableReference(Tokens& tokens) {
  const Span start = tokens.Peek().span;
  TableReference table;
  tokens.Refuse({"LATERAL"});
  if (tokens.Accept("TABLE (")) {
    table.source = ParseTableFunction(tokens);
    tokens.Expect(")");
  } else if (tokens.Sees("(") && SeesQuery(tokens)) {
    table.source = ParseParenthesizedQuery(tokens);
  } else if (tokens.Accept("(")) {
    const Tokens::Nesting nesting(tokens);
    table = ParseTableReference(tokens);
    tokens.Expect(")");
  } else if (tokens.SeesName() && tokens.Peek(1).Is("(")) {
    table.source = ParseTableFunction(tokens);
  } else {
    table.source = TableName{tokens.ExpectPath("a table name")};
  }
  table.span = tokens.Since(start);
  if (std::optional<Name> alias = AcceptAlias(tokens)) {
    table.alias = std::move(alias);
    table.column_aliases = tokens.AcceptColumnList();
  }
  tokens.Refuse({"FOR SYSTEM_TIME", "MATCH_RECOGNIZE", "TABLESAMPLE"});
  tokens.Refuse({",", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "OUTER APPLY"},
                "JOIN");
  return table;
}

void ParseGroupKeys(Tokens& tokens, std::vector<ExpressionPtr>& keys) {
  do {
    tokens.Refuse({"GROUPING SETS"});
    tokens.Refuse({"ROLLUP ("}, "ROLLUP");
    tokens.Refuse({"CUBE ("}, "CUBE");
    tokens.Refuse({"SESSION ("}, "the SESSION window");
    if (!tokens.Accept("( )")) keys.push_back(ParseExpression(tokens));
  } while (tokens.Accept(","));
}

Select ParseSelect(Tokens& tokens) {
  Select select;
  if (tokens.Sees("DISTINCT")) {
    select.distinct = tokens.Take().span;
  } else {
    tokens.Accept("ALL");
  }
  do {
    SelectItem& item = select.items.emplace_back(SelectItem{ParseExpression(tokens)});
    if (item.value->kind != Expression::Kind::kStar) item.alias = AcceptAlias(tokens);
  } while (tokens.Accept(","));
  if (tokens.Accept("FROM")) select.from = ParseTableReference(tokens);
  if (tokens.Accept("WHERE")) select.where = ParseExpression(tokens);
  if (tokens.Sees("GROUP")) {
    const Span start = tokens.Peek().span;
    tokens.Expect("GROUP BY");
    select.group_by = tokens.Since(start);
    ParseGroupKeys(tokens, select.keys);
  }
  if (tokens.Accept("HAVING")) select.having = ParseExpression(tokens);
  tokens.Refuse({"WINDOW"}, "the WINDOW clause");
  tokens.Refuse({"QUALIFY"});
  return select;
}

Values ParseValues(Tokens& tokens) {
  Values values;
  do {
    const Span start = tokens.Peek().span;
    Values::Row& row = values.rows.emplace_back();
    const bool list = tokens.Accept("ROW (") || tokens.Accept("(");
    do {
      row.values.push_back(ParseExpression(tokens));
    } while (list && tokens.Accept(","));
    if (list) tokens.Expect(")");
    row.span = tokens.Since(start);
  } while (tokens.Accept(","));
  return values;
}

// TABLE t, which is short for SELECT * FROM t.
Select ParseWholeTable(Tokens& tokens, const Span& start) {
  const TableName table{tokens.ExpectPath("a table name")};
  Select select{.from = TableReference{tokens.Since(start), table}};
  select.items.push_back({std::make_unique<Expression>(
      Expression{.kind = Expression::Kind::kStar, .span = tokens.Since(start)})});
  return select;
}

QueryPtr ParseSimpleQuery(Tokens& tokens) {
  if (tokens.Sees("(")) return ParseParenthesizedQuery(tokens);
  const Span start = tokens.Peek().span;
  auto query = std::make_shared<Query>();
  if (tokens.Accept("SELECT")) {
    query->body = ParseSelect(tokens);
  } else if (tokens.Accept("VALUES")) {
    query->body = ParseValues(tokens);
  } else if (tokens.Accept("TABLE")) {
    query->body = ParseWholeTable(tokens, start);
  } else {
    throw tokens.Expected("SELECT");
  }
  query->span = tokens.Since(start);
  return query;
}

QueryPtr ParseUnion(Tokens& tokens) {
  const Span start = tokens.Peek().span;
  UnionAll all;
  do {
    all.inputs.push_back(ParseSimpleQuery(tokens));
  } while (tokens.Accept("UNION ALL"));
  tokens.Refuse({"UNION"}, "UNION without ALL");
  tokens.Refuse({"INTERSECT", "EXCEPT", "ORDER BY", "LIMIT", "OFFSET", "FETCH"});
  if (all.inputs.size() == 1) return all.inputs[0];
  return std::make_shared<Query>(Query{tokens.Since(start), std::move(all)});
}

}  // namespace

bool SeesQuery(Tokens& tokens) {
  size_t ahead = 0;
  while (ahead <= kMaxNesting && tokens.Peek(ahead).Is("(")) ++ahead;
  const Token& first = tokens.Peek(ahead);
  return first.Is("SELECT") || first.Is("WITH") || first.Is("VALUES") ||
         (first.Is("TABLE") && !tokens.Peek(ahead + 1).Is("("));
}

QueryPtr ParseQuery(Tokens& tokens) {
  const Tokens::Nesting nesting(tokens);
  const Span start = tokens.Peek().span;
  tokens.Refuse({"WITH RECURSIVE"});
  if (!tokens.Accept("WITH")) return ParseUnion(tokens);
  With with;
  do {
    NamedQuery table{tokens.ExpectName("a name for the query"), tokens.AcceptColumnList()};
    tokens.Expect("AS");
    table.query = ParseParenthesizedQuery(tokens);
    with.tables.push_back(std::move(table));
  } while (tokens.Accept(","));
  with.body = ParseUnion(tokens);
  return std::make_shared<Query>(Query{tokens.Since(start), std::move(with)});
}

}  // namespace weir::sql
