// The syntax tree. Every node keeps its span, so that any later error can point at the text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/data/type.h"
#include "jobmanager/sql/script.h"

namespace weir::sql {

struct Name {
  std::string text;
  Span span;
};

// Names joined by dots.
using Path = std::vector<Name>;

struct Expression;
using ExpressionPtr = std::unique_ptr<const Expression>;

struct Expression {
  enum class Kind : uint8_t {
    kPath,        // A column, with a table before it or fields after it.
    kStar,        // `*` or `path.*`.
    kNull,        // A bare NULL.
    kLiteral,     // `text` as CAST reads it, of `type`.
    kCall,        // The function or operator `text`, in upper case.
    kCast,        // To `type`.
    kTryCast,     // To `type`.
    kField,       // The field path[0] of the operand.
    kBetween,     // The value and both bounds.
    kSimpleCase,  // The value; then candidate, result, ...; and the ELSE result.
    kCandidates,  // Several candidates of one WHEN.
  };

  Kind kind = Kind::kNull;
  Span span;
  std::string text;
  std::vector<ExpressionPtr> operands;
  Path path;
  Type type;
  bool distinct = false;  // Of an aggregate call.
  ExpressionPtr filter;   // Of an aggregate call.
  int depth = 1;
};

struct Query;
using QueryPtr = std::shared_ptr<const Query>;

struct TableName {
  Path path;
};

struct Descriptor {
  Name column;
};

struct TableArgument {
  std::optional<Name> parameter;
  Span span;
  std::variant<TableName, QueryPtr, Descriptor, ExpressionPtr> value;
};

struct TableFunction {
  Name name;  // In upper case.
  std::vector<TableArgument> arguments;
};

struct TableReference {
  Span span;
  std::variant<TableName, QueryPtr, TableFunction> source;
  std::optional<Name> alias;
  std::vector<Name> column_aliases;
};

struct SelectItem {
  ExpressionPtr value;
  std::optional<Name> alias;
};

struct Select {
  std::optional<Span> distinct;
  std::vector<SelectItem> items;
  std::optional<TableReference> from;
  ExpressionPtr where;
  std::optional<Span> group_by;
  std::vector<ExpressionPtr> keys;
  ExpressionPtr having;
};

struct Values {
  struct Row {
    Span span;
    std::vector<ExpressionPtr> values;
  };
  std::vector<Row> rows;
};

struct UnionAll {
  std::vector<QueryPtr> inputs;
};

// A view, or an entry of a WITH clause.
struct NamedQuery {
  Name name;
  std::vector<Name> columns;  // Empty to keep the query's names.
  QueryPtr query;
};

struct With {
  std::vector<NamedQuery> tables;
  QueryPtr body;
};

struct Query {
  Span span;
  std::variant<Select, Values, UnionAll, With> body;
};

struct Option {
  Name key;
  Name value;
};

struct ColumnDefinition {
  Name name;
  Type type;               // Of a stored column.
  ExpressionPtr computed;  // Null for a stored column.
};

struct WatermarkDefinition {
  Name column;
  ExpressionPtr expression;
};

struct CreateTable {
  Path name;
  bool temporary = false;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  std::optional<WatermarkDefinition> watermark;
  std::vector<Name> primary_key;
  std::vector<Option> options;
  QueryPtr query;  // Of CREATE TABLE AS, which has no columns of its own.
};

struct CreateView {
  Path name;
  bool temporary = false;
  bool if_not_exists = false;
  NamedQuery view;
};

struct Drop {
  Path name;
  bool view = false;
  bool temporary = false;
  bool if_exists = false;
};

struct Insert {
  Path table;
  std::vector<Name> columns;  // Empty for all.
  QueryPtr query;
};

// One job: a lone INSERT, or those of a statement set.
struct Inserts {
  std::vector<Insert> inserts;
};

struct Explain {
  std::variant<QueryPtr, Inserts> job;
};

struct Set {
  std::optional<Option> setting;  // Absent to list the settings.
};

struct Reset {
  std::optional<Name> key;  // Absent for all.
};

struct Statement {
  Span span;
  std::variant<CreateTable, CreateView, Drop, QueryPtr, Inserts, Explain, Set, Reset> body;
};

}  // namespace weir::sql
