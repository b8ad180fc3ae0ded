#include <algorithm>
#include <map>
#include <set>

#include "common/base/text.h"
#include "jobmanager/sql/grammar.h"
#include "jobmanager/sql/limits.h"

namespace weir::sql {
namespace {

Type ParseNestedType(Tokens& tokens, int depth);

// "(n)", or else `fallback`.
int ParseParameter(Tokens& tokens, int fallback) {
  if (!tokens.Accept("(")) return fallback;
  const int value = tokens.ExpectInteger();
  tokens.Expect(")");
  return value;
}

template <TypeId Id>
Type Plain(Tokens& /*tokens*/) {
  return Type(Id);
}

Type ParseDouble(Tokens& tokens) {
  tokens.Accept("PRECISION");
  return Type(TypeId::kDouble);
}

Type ParseDecimal(Tokens& tokens) {
  if (!tokens.Accept("(")) return Type::Decimal(10, 0);
  const int precision = tokens.ExpectInteger();
  const int scale = tokens.Accept(",") ? tokens.ExpectInteger() : 0;
  tokens.Expect(")");
  return Type::Decimal(precision, scale);
}

Type ParseVarchar(Tokens& tokens) {
  return Type::Varchar(ParseParameter(tokens, Type::kMaxLength));
}

Type ParseChar(Tokens& tokens) {
  return tokens.Accept("VARYING") ? ParseVarchar(tokens) : Type::Char(ParseParameter(tokens, 1));
}

Type ParseVarbinary(Tokens& tokens) {
  if (ParseParameter(tokens, Type::kMaxLength) != Type::kMaxLength) {
    throw NotImplemented("VARBINARY with a length");
  }
  return Type::Bytes();
}

Type ParseTimestamp(Tokens& tokens) {
  const int precision = ParseParameter(tokens, 6);
  if (tokens.Accept("WITH LOCAL TIME ZONE")) return Type::TimestampLtz(precision);
  tokens.Refuse({"WITH TIME ZONE"}, "TIMESTAMP WITH TIME ZONE");
  tokens.Accept("WITHOUT TIME ZONE");
  return Type::Timestamp(precision);
}

const std::map<std::string, Type (*)(Tokens&)>& ScalarTypes() {
  static const std::map<std::string, Type (*)(Tokens&)> types = {
      {"BOOLEAN", Plain<TypeId::kBoolean>},
      {"TINYINT", Plain<TypeId::kTinyInt>},
      {"SMALLINT", Plain<TypeId::kSmallInt>},
      {"INT", Plain<TypeId::kInt>},
      {"INTEGER", Plain<TypeId::kInt>},
      {"BIGINT", Plain<TypeId::kBigInt>},
      {"FLOAT", Plain<TypeId::kFloat>},
      {"REAL", Plain<TypeId::kFloat>},
      {"DOUBLE", ParseDouble},
      {"DECIMAL", ParseDecimal},
      {"DEC", ParseDecimal},
      {"NUMERIC", ParseDecimal},
      {"CHAR", ParseChar},
      {"CHARACTER", ParseChar},
      {"VARCHAR", ParseVarchar},
      {"STRING", [](Tokens&) { return Type::String(); }},
      {"VARBINARY", ParseVarbinary},
      {"BYTES", [](Tokens&) { return Type::Bytes(); }},
      {"DATE", Plain<TypeId::kDate>},
      {"TIMESTAMP", ParseTimestamp},
      {"TIMESTAMP_LTZ",
       [](Tokens& tokens) { return Type::TimestampLtz(ParseParameter(tokens, 6)); }},
      {"INTERVAL", ParseIntervalType},
  };
  return types;
}

Type ParseScalarType(Tokens& tokens) {
  if (tokens.Peek().kind != Token::Kind::kWord) throw tokens.Expected("a type");
  const Token word = tokens.Take();
  const auto found = ScalarTypes().find(word.text);
  if (found != ScalarTypes().end()) return At(word.span, [&] { return found->second(tokens); });
  std::vector<std::string> names;
  for (const auto& [name, parse] : ScalarTypes()) names.push_back(name);
  throw InvalidAt(word.span, "unknown type {}{}", Quoted(word.span.text()),
                  DidYouMean(word.text, names));
}

Type ParseRow(Tokens& tokens, int depth) {
  const Span start = tokens.Take().span;
  if (depth == kMaxTypeNesting) {
    throw InvalidAt(start, "ROW types are nested more than {} levels deep", kMaxTypeNesting);
  }
  const bool round = tokens.Accept("(");
  if (!round) tokens.Expect("<");
  std::vector<Field> fields;
  std::set<std::string> names;
  do {
    const Name name = tokens.ExpectAnyName("a field name");
    if (!names.insert(name.text).second) {
      throw InvalidAt(name.span, "there are two fields named {}", Quoted(name.text));
    }
    fields.push_back({name.text, ParseNestedType(tokens, depth + 1)});
    if (tokens.Accept("COMMENT") || tokens.Peek().kind == Token::Kind::kString) {
      tokens.ExpectString("a comment");
    }
  } while (tokens.Accept(","));
  tokens.Expect(round ? ")" : ">");
  return Type::Row(std::move(fields));
}

void RefuseTypes(Tokens& tokens, Tokens::Phrases names) {
  if (tokens.SeesAny(names)) {
    throw NotImplementedAt(tokens.Peek().span, "the type {}", tokens.Peek().text);
  }
}

Type ParseNestedType(Tokens& tokens, int depth) {
  RefuseTypes(tokens,
              {"ARRAY", "MAP", "MULTISET", "TIME", "BINARY", "RAW", "VARIANT", "STRUCTURED"});
  const Type type = tokens.Sees("ROW") ? ParseRow(tokens, depth) : ParseScalarType(tokens);
  const bool not_null = tokens.Accept("NOT NULL");
  if (!not_null) tokens.Accept("NULL");
  RefuseTypes(tokens, {"ARRAY", "MULTISET"});
  return type.WithNullable(!not_null);
}

}  // namespace

Type ParseType(Tokens& tokens) { return ParseNestedType(tokens, 0); }

}  // namespace weir::sql
