#include <absl/strings/ascii.h>

#include "jobmanager/sql/grammar.h"

namespace weir::sql {
namespace {

// "a", or "(a, b)".
std::vector<Name> ParsePartitionKeys(Tokens& tokens) {
  if (tokens.Sees("(")) return tokens.AcceptColumnList();
  return {tokens.ExpectName("a column name")};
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
  const bool is_table = std::holds_alternative<TableName>(argument.value) ||
                        std::holds_alternative<QueryPtr>(argument.value);
  if (is_table && tokens.Accept("PARTITION BY")) argument.partition_by = ParsePartitionKeys(tokens);
  tokens.Refuse({"ORDER BY"}, "ORDER BY on a table argument");
  return argument;
}

TableFunction ParseTableFunction(Tokens& tokens) {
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
  } else if (SeesParenthesizedQuery(tokens)) {
    table.source = ParseParenthesizedQuery(tokens);
  } else if (tokens.Accept("(")) {
    const Tokens::Nesting nesting(tokens);
    table = ParseFrom(tokens);
    tokens.Expect(")");
  } else if (tokens.SeesName() && tokens.Peek(1).Is("(")) {
    table.source = ParseTableFunction(tokens);
  } else {
    table.source = TableName{tokens.ExpectPath("a table name")};
  }
  table.span = tokens.Since(start);
  if (std::optional<Name> alias = AcceptAlias(tokens)) {
    if (std::holds_alternative<JoinPtr>(table.source)) {
      throw InvalidAt(alias->span, "a join takes no alias; give one to each of its tables");
    }
    table.alias = std::move(alias);
    table.column_aliases = tokens.AcceptColumnList();
  }
  tokens.Refuse({"FOR SYSTEM_TIME", "MATCH_RECOGNIZE", "TABLESAMPLE"});
  return table;
}

std::optional<Join> AcceptJoinKeywords(Tokens& tokens, bool& needs_condition) {
  const Span start = tokens.Peek().span;
  tokens.Refuse({"CROSS APPLY", "OUTER APPLY"});
  needs_condition = false;
  if (tokens.Accept(",") || tokens.Accept("CROSS JOIN")) return Join{tokens.Since(start)};
  if (!tokens.SeesAny({"NATURAL", "JOIN", "INNER", "LEFT", "RIGHT", "FULL"})) return std::nullopt;
  Join join{.natural = tokens.Accept("NATURAL")};
  join.kind = tokens.Accept("LEFT")    ? Join::Kind::kLeft
              : tokens.Accept("RIGHT") ? Join::Kind::kRight
              : tokens.Accept("FULL")  ? Join::Kind::kFull
                                       : Join::Kind::kInner;
  tokens.Accept(join.kind == Join::Kind::kInner ? "INNER" : "OUTER");
  tokens.Expect("JOIN");
  join.span = tokens.Since(start);
  needs_condition = !join.natural;
  return join;
}

void ParseJoinCondition(Tokens& tokens, Join& join) {
  if (tokens.Accept("ON")) {
    join.on = ParseExpression(tokens);
  } else if (tokens.Accept("USING")) {
    join.using_columns = tokens.AcceptColumnList();
    if (join.using_columns.empty()) throw tokens.Expected("'('");
  } else {
    throw InvalidAt(join.span, "this join needs a condition, with ON or USING");
  }
}

}  // namespace

TableReference ParseFrom(Tokens& tokens) {
  const Span start = tokens.Peek().span;
  const Tokens::Depth depth(tokens);
  TableReference from = ParseTableReference(tokens);
  bool needs_condition = false;
  while (std::optional<Join> join = AcceptJoinKeywords(tokens, needs_condition)) {
    join->left = std::move(from);
    join->right = ParseTableReference(tokens);
    if (needs_condition) ParseJoinCondition(tokens, *join);
    tokens.CountDepth(depth.deepest() + 1, join->span);
    from = {tokens.Since(start), std::make_shared<Join>(*std::move(join))};
  }
  return from;
}

}  // namespace weir::sql
