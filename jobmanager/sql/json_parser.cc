// The clauses of the JSON functions, as arguments in fixed places with the defaults filled in:
//   JSON_EXISTS(json, path, on error)
//   JSON_VALUE(json, path, on empty, its default, on error, its default, NULL of the result type)
//   JSON_QUERY(json, path, wrapper, on empty, on error, NULL of the result type)
//   JSON_OBJECT(on null, key, value, ...)
//   JSON_ARRAY(on null, value, ...)
// An aggregate takes only columns, so an ON NULL other than its default becomes part of its name.
#include <array>

#include "jobmanager/sql/grammar.h"

namespace weir::sql {
namespace {

using Operands = std::vector<ExpressionPtr>;

Operands ParseDocumentAndPath(Tokens& tokens) {
  Operands operands = {ParseExpression(tokens)};
  tokens.Expect(",");
  operands.push_back(ParseExpression(tokens));
  return operands;
}

ExpressionPtr ParseReturning(Tokens& tokens) {
  const Span start = tokens.Peek().span;
  return NullLiteral(tokens.Accept("RETURNING") ? ParseType(tokens) : Type::String(), start);
}

struct Behavior {
  ExpressionPtr keyword;
  ExpressionPtr default_value;
};

// Those ON EMPTY and ON ERROR. The first of `keywords` is the default.
std::array<Behavior, 2> ParseBehaviors(Tokens& tokens, Tokens::Phrases keywords) {
  std::array<Behavior, 2> behaviors;
  while (tokens.SeesAny(keywords)) {
    const Span start = tokens.Peek().span;
    const ExpressionPtr keyword = AcceptKeyword(tokens, keywords);
    const ExpressionPtr value =
        keyword->text == "DEFAULT" ? ParseExpression(tokens) : NullLiteral({}, start);
    tokens.Expect("ON");
    if (!tokens.SeesAny({"EMPTY", "ERROR"})) throw tokens.Expected("EMPTY or ERROR");
    const Token event = tokens.Take();
    Behavior& behavior = behaviors[event.Is("EMPTY") ? 0 : 1];
    if (behavior.keyword) throw InvalidAt(tokens.Since(start), "ON {} is given twice", event.text);
    behavior = {keyword, value};
  }
  const Span end = tokens.Peek().span;
  for (Behavior& behavior : behaviors) {
    if (!behavior.keyword) behavior = {TextLiteral(*keywords.begin(), end), NullLiteral({}, end)};
  }
  return behaviors;
}

Operands ParseJsonExists(Tokens& tokens) {
  Operands operands = ParseDocumentAndPath(tokens);
  const bool given = tokens.SeesAny({"FALSE", "TRUE", "UNKNOWN", "ERROR"});
  operands.push_back(AcceptKeyword(tokens, {"FALSE", "TRUE", "UNKNOWN", "ERROR"}));
  if (given) tokens.Expect("ON ERROR");
  return operands;
}

Operands ParseJsonValue(Tokens& tokens) {
  Operands operands = ParseDocumentAndPath(tokens);
  const ExpressionPtr returning = ParseReturning(tokens);
  for (const Behavior& behavior : ParseBehaviors(tokens, {"NULL", "ERROR", "DEFAULT"})) {
    operands.insert(operands.end(), {behavior.keyword, behavior.default_value});
  }
  operands.push_back(returning);
  return operands;
}

ExpressionPtr ParseWrapper(Tokens& tokens) {
  const Span start = tokens.Peek().span;
  if (!tokens.SeesAny({"WITH", "WITHOUT"})) return TextLiteral("WITHOUT", start);
  ExpressionPtr wrapper = tokens.Accept("WITH")
                              ? AcceptKeyword(tokens, {"UNCONDITIONAL", "CONDITIONAL"})
                              : AcceptKeyword(tokens, {"WITHOUT"});
  tokens.Accept("ARRAY");
  tokens.Expect("WRAPPER");
  return wrapper;
}

Operands ParseJsonQuery(Tokens& tokens) {
  Operands operands = ParseDocumentAndPath(tokens);
  const ExpressionPtr returning = ParseReturning(tokens);
  operands.push_back(ParseWrapper(tokens));
  for (const Behavior& behavior :
       ParseBehaviors(tokens, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"})) {
    operands.push_back(behavior.keyword);
  }
  operands.push_back(returning);
  return operands;
}

ExpressionPtr ParseValue(Tokens& tokens) {
  ExpressionPtr value = ParseExpression(tokens);
  tokens.Refuse({"FORMAT JSON"});
  return value;
}

// "[KEY] k VALUE v", "k: v" or "k, v". A column may be named `key`.
void ParseMember(Tokens& tokens, Operands& operands) {
  if (!tokens.SeesAny({"KEY VALUE", "KEY :", "KEY ,", "KEY ."})) tokens.Accept("KEY");
  operands.push_back(ParseExpression(tokens));
  if (!tokens.Accept(":") && !tokens.Accept(",")) tokens.Expect("VALUE");
  operands.push_back(ParseValue(tokens));
}

void ParseConstructor(Tokens& tokens, Expression& call) {
  const bool object = call.text.starts_with("JSON_OBJECT");
  const bool aggregate = call.text.ends_with("AGG");
  if (aggregate || !tokens.SeesAny({")", "NULL ON NULL", "ABSENT ON NULL"})) {
    do {
      if (object) {
        ParseMember(tokens, call.operands);
      } else {
        call.operands.push_back(ParseValue(tokens));
      }
    } while (!aggregate && tokens.Accept(","));
  }
  tokens.Refuse({"ORDER BY"}, "ORDER BY in an aggregate");
  const Span span = tokens.Peek().span;
  const std::string_view usual = object ? "NULL" : "ABSENT";
  std::string on_null(usual);
  if (tokens.SeesAny({"NULL", "ABSENT"})) {
    on_null = tokens.Take().text;
    tokens.Expect("ON NULL");
  }
  if (!aggregate) {
    call.operands.insert(call.operands.begin(), TextLiteral(on_null, span));
  } else if (on_null != usual) {
    call.text += " " + on_null + " ON NULL";
  }
}

}  // namespace

bool AcceptJsonArguments(Tokens& tokens, Expression& call) {
  const std::string& name = call.text;
  if (name == "JSON_EXISTS") {
    call.operands = ParseJsonExists(tokens);
  } else if (name == "JSON_VALUE") {
    call.operands = ParseJsonValue(tokens);
  } else if (name == "JSON_QUERY") {
    call.operands = ParseJsonQuery(tokens);
  } else if (name == "JSON_OBJECT" || name == "JSON_OBJECTAGG" || name == "JSON_ARRAY" ||
             name == "JSON_ARRAYAGG") {
    ParseConstructor(tokens, call);
  } else {
    return false;
  }
  return true;
}

}  // namespace weir::sql
