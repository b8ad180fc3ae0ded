#include "common/base/text.h"
#include "jobmanager/sql/grammar.h"
#include "jobmanager/sql/limits.h"

namespace weir::sql {
namespace {

std::vector<NamedWindow> ParseNamedWindows(Tokens& tokens) {
  std::vector<NamedWindow> windows;
  do {
    Name name = tokens.ExpectName("a name for the window");
    if (windows.size() == kMaxNamedWindows) {
      throw InvalidAt(name.span, "there are more than {} windows", kMaxNamedWindows);
    }
    for (const NamedWindow& earlier : windows) {
      if (earlier.name.text != name.text) continue;
      throw InvalidAt(name.span, "WINDOW defines {} twice", Quoted(name.text));
    }
    tokens.Expect("AS");
    windows.push_back({std::move(name), ParseOverWindow(tokens)});
  } while (tokens.Accept(","));
  return windows;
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
  if (tokens.Accept("FROM")) select.from = ParseFrom(tokens);
  if (tokens.Accept("WHERE")) select.where = ParseExpression(tokens);
  if (tokens.Sees("GROUP")) {
    const Span start = tokens.Peek().span;
    tokens.Expect("GROUP BY");
    select.group_by = tokens.Since(start);
    ParseGroupKeys(tokens, select);
  }
  if (tokens.Accept("HAVING")) select.having = ParseExpression(tokens);
  if (tokens.Accept("WINDOW")) select.windows = ParseNamedWindows(tokens);
  if (tokens.Accept("QUALIFY")) select.qualify = ParseExpression(tokens);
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
  select.items.push_back({std::make_shared<Expression>(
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

bool SeesParenthesizedQuery(Tokens& tokens) {
  if (!tokens.Sees("(") || !SeesQuery(tokens)) return false;
  if (!tokens.Sees("( (")) return true;
  const std::optional<size_t> length = tokens.GroupLength(1);
  if (!length) return true;
  const Token& next = tokens.Peek(1 + *length);
  return next.Is("UNION") || next.Is("INTERSECT") || next.Is("EXCEPT") || next.Is("ORDER") ||
         next.Is("LIMIT");
}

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
