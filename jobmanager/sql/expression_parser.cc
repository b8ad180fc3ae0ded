#include <absl/strings/ascii.h>

#include <algorithm>

#include "jobmanager/sql/grammar.h"
#include "jobmanager/sql/limits.h"

namespace weir::sql {
namespace {

using Kind = Expression::Kind;
using Operands = std::vector<ExpressionPtr>;

// From the loosest to the tightest. As in Flink, || binds like *.
enum Precedence { kNone, kOr, kAnd, kNot, kIs, kComparison, kMembership, kSum, kProduct, kSign };

template <typename... Pointers>
Operands ListOf(Pointers... pointers) {
  Operands operands;
  (operands.push_back(std::move(pointers)), ...);
  return operands;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  // An expression whose operators all bind tighter than `floor`.
  ExpressionPtr Parse(Precedence floor = kNone) {
    const Tokens::Nesting nesting(tokens_);
    const Span start = tokens_.Peek().span;
    ExpressionPtr left = ParsePrefixed();
    for (Precedence next = NextOperator(); next > floor; next = NextOperator()) {
      left = ParseInfix(start, std::move(left), next);
    }
    return left;
  }

 private:
  // Completes a node that began at `start` and ends with the last token.
  ExpressionPtr Finish(const Span& start, Expression node) {
    node.span = tokens_.Since(start);
    for (const ExpressionPtr& operand : node.operands) {
      node.depth = std::max(node.depth, operand->depth + 1);
    }
    if (node.filter) node.depth = std::max(node.depth, node.filter->depth + 1);
    if (node.depth > kMaxNesting) throw NestedTooDeeply(node.span);
    return std::make_unique<Expression>(std::move(node));
  }

  ExpressionPtr Call(const Span& start, std::string function, Operands operands) {
    return Finish(
        start, {.kind = Kind::kCall, .text = std::move(function), .operands = std::move(operands)});
  }

  Precedence NextOperator() {
    if (tokens_.Sees("OR")) return kOr;
    if (tokens_.Sees("AND")) return kAnd;
    if (tokens_.Sees("IS")) return kIs;
    if (tokens_.SeesAny({"=", "<>", "<", "<=", ">", ">="})) return kComparison;
    if (tokens_.SeesAny({"+", "-"})) return kSum;
    if (tokens_.SeesAny({"*", "/", "%", "||"})) return kProduct;
    tokens_.Refuse({"SIMILAR TO", "NOT SIMILAR TO", "OVERLAPS"});
    const Token& word = tokens_.Peek(tokens_.Sees("NOT") ? 1 : 0);
    const bool membership =
        word.Is("IN") || word.Is("BETWEEN") || word.Is("LIKE") || word.Is("ILIKE");
    return membership ? kMembership : kNone;
  }

  ExpressionPtr ParseInfix(const Span& start, ExpressionPtr left, Precedence precedence) {
    if (precedence == kIs) return ParseIs(start, std::move(left));
    if (precedence == kMembership) {
      const bool negated = tokens_.Accept("NOT");
      ExpressionPtr test = ParseMembership(start, std::move(left));
      return negated ? Call(start, "NOT", ListOf(std::move(test))) : std::move(test);
    }
    const std::string name = tokens_.Take().text;
    if (precedence == kComparison) {
      tokens_.Refuse({"ALL (", "ANY (", "SOME ("}, "a comparison with ALL, ANY or SOME");
    }
    Operands operands = ListOf(std::move(left), Parse(precedence));
    while (precedence <= kAnd && tokens_.Accept(name)) operands.push_back(Parse(precedence));
    return Call(start, name, std::move(operands));
  }

  ExpressionPtr ParseIs(const Span& start, ExpressionPtr value) {
    tokens_.Take();
    const std::string is = tokens_.Accept("NOT") ? "IS NOT " : "IS ";
    if (tokens_.Accept("DISTINCT FROM")) {
      return Call(start, is + "DISTINCT FROM", ListOf(std::move(value), Parse(kComparison)));
    }
    if (tokens_.Accept("UNKNOWN")) return Call(start, is + "NULL", ListOf(std::move(value)));
    tokens_.Refuse({"JSON"}, "IS JSON");
    if (!tokens_.SeesAny({"NULL", "TRUE", "FALSE"})) {
      throw tokens_.Expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
    }
    return Call(start, is + tokens_.Take().text, ListOf(std::move(value)));
  }

  ExpressionPtr ParseMembership(const Span& start, ExpressionPtr value) {
    const std::string name = tokens_.Take().text;
    Operands operands = ListOf(std::move(value));
    if (name == "IN") {
      ParseList(operands);
    } else if (name == "BETWEEN") {
      tokens_.Refuse({"SYMMETRIC"}, "BETWEEN SYMMETRIC");
      tokens_.Accept("ASYMMETRIC");
      operands.push_back(Parse(kMembership));
      tokens_.Expect("AND");
      operands.push_back(Parse(kMembership));
      return Finish(start, {.kind = Kind::kBetween, .operands = std::move(operands)});
    } else {
      operands.push_back(Parse(kMembership));
      if (tokens_.Accept("ESCAPE")) operands.push_back(Parse(kMembership));
    }
    return Call(start, name, std::move(operands));
  }

  // Appends the members of "(a, b)".
  void ParseList(Operands& operands) {
    tokens_.Expect("(");
    do {
      operands.push_back(Parse());
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
  }

  ExpressionPtr ParsePrefixed() {
    const Span start = tokens_.Peek().span;
    if (ExpressionPtr literal = AcceptLiteral(tokens_)) return literal;
    if (tokens_.Accept("NOT")) return Call(start, "NOT", ListOf(Parse(kNot)));
    if (tokens_.SeesAny({"-", "+"})) {
      const std::string sign = tokens_.Take().text;
      return Call(start, sign, ListOf(Parse(kSign)));
    }
    ExpressionPtr value = ParsePrimary();
    while (tokens_.Accept(".")) {
      value = Finish(start, {.kind = Kind::kField,
                             .operands = ListOf(std::move(value)),
                             .path = {tokens_.ExpectAnyName("a field name")}});
    }
    tokens_.Refuse({"["}, "access to an element of an ARRAY or MAP");
    return value;
  }

  ExpressionPtr ParsePrimary() {
    const Span start = tokens_.Peek().span;
    tokens_.Refuse({"SELECT", "EXISTS", "WITH", "VALUES"}, "a subquery in an expression");
    tokens_.Refuse({"ARRAY ["}, "the type ARRAY");
    tokens_.Refuse({"MAP ["}, "the type MAP");
    if (tokens_.Accept("*")) return Finish(start, {.kind = Kind::kStar});
    if (tokens_.Sees("CASE")) return ParseCase();
    if (tokens_.SeesAny({"CAST (", "TRY_CAST ("})) return ParseCast();
    if (tokens_.Sees("(")) {
      Operands members;
      ParseList(members);
      return members.size() == 1 ? std::move(members[0]) : Call(start, "ROW", std::move(members));
    }
    if (tokens_.SeesAny({"LEFT (", "RIGHT ("}) || (tokens_.SeesName() && tokens_.Peek(1).Is("("))) {
      return ParseCall();
    }
    if (tokens_.SeesAny(
            {"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"})) {
      return Call(start, tokens_.Take().text, {});
    }
    if (!tokens_.SeesName()) throw tokens_.Expected("an expression");
    Path path = tokens_.ExpectPath("a column");
    tokens_.Refuse({"("}, "a function of a catalog");
    return Finish(start, {.kind = tokens_.Accept(". *") ? Kind::kStar : Kind::kPath,
                          .path = std::move(path)});
  }

  ExpressionPtr ParseCase() {
    const Span start = tokens_.Take().span;
    Operands operands;
    const bool simple = !tokens_.Sees("WHEN");
    if (simple) operands.push_back(Parse());
    tokens_.Expect("WHEN");
    do {
      const Span when = tokens_.Peek().span;
      operands.push_back(Parse());
      if (simple && tokens_.Sees(",")) {
        Operands candidates = ListOf(std::move(operands.back()));
        while (tokens_.Accept(",")) candidates.push_back(Parse());
        operands.back() =
            Finish(when, {.kind = Kind::kCandidates, .operands = std::move(candidates)});
      }
      tokens_.Expect("THEN");
      operands.push_back(Parse());
    } while (tokens_.Accept("WHEN"));
    operands.push_back(tokens_.Accept("ELSE") ? Parse() : Finish(start, {.kind = Kind::kNull}));
    tokens_.Expect("END");
    if (!simple) return Call(start, "CASE", std::move(operands));
    return Finish(start, {.kind = Kind::kSimpleCase, .operands = std::move(operands)});
  }

  ExpressionPtr ParseCast() {
    const Token word = tokens_.Take();
    tokens_.Expect("(");
    Expression cast{.kind = word.Is("CAST") ? Kind::kCast : Kind::kTryCast,
                    .operands = ListOf(Parse())};
    tokens_.Expect("AS");
    cast.type = ParseType(tokens_);
    tokens_.Expect(")");
    return Finish(word.span, std::move(cast));
  }

  ExpressionPtr ParseCall() {
    // These have keywords among their arguments.
    tokens_.Refuse({"EXTRACT", "POSITION", "OVERLAY", "TIMESTAMPADD", "TIMESTAMPDIFF", "JSON_ARRAY",
                    "JSON_ARRAYAGG", "JSON_EXISTS", "JSON_OBJECT", "JSON_OBJECTAGG", "JSON_QUERY",
                    "JSON_VALUE"});
    tokens_.Refuse({"TRIM ( BOTH", "TRIM ( LEADING", "TRIM ( TRAILING"}, "TRIM with FROM");
    const Name name = tokens_.ExpectAnyName("a function");
    Expression call{.kind = Kind::kCall, .text = absl::AsciiStrToUpper(name.text)};
    tokens_.Expect("(");
    call.distinct = tokens_.Accept("DISTINCT");
    if (call.distinct || tokens_.Accept("ALL") || !tokens_.Sees(")")) {
      do {
        call.operands.push_back(Parse());
      } while (tokens_.Accept(","));
    }
    if (call.text == "SUBSTRING" || call.text == "TRIM") {
      tokens_.Refuse({"FROM"}, call.text + " with FROM");
    }
    tokens_.Refuse({"TO"}, call.text + " to a unit of time");
    tokens_.Refuse({"=>"}, "a named argument");
    tokens_.Expect(")");
    if (tokens_.Accept("FILTER (")) {
      tokens_.Expect("WHERE");
      call.filter = Parse();
      tokens_.Expect(")");
    }
    tokens_.Refuse({"OVER", "WITHIN GROUP", "IGNORE NULLS", "RESPECT NULLS"});
    return Finish(name.span, std::move(call));
  }

  Tokens& tokens_;
};

}  // namespace

ExpressionPtr ParseExpression(Tokens& tokens) { return ExpressionParser(tokens).Parse(); }

}  // namespace weir::sql
