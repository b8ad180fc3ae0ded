#include "jobmanager/planner/binder/query_binder.h"

#include <utility>

#include "common/base/text.h"
#include "jobmanager/planner/binder/expression_binder.h"
#include "jobmanager/planner/binder/select.h"
#include "jobmanager/planner/binder/windows.h"
#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/sql/limits.h"

namespace weir::planner {
namespace {

// Widens `common` so that it holds a row of `types` too. `part` is what the row is called.
void Widen(Schema& common, const Schema& types, std::string_view part, const sql::Span& span) {
  if (types.size() != common.size()) {
    throw InvalidAt(span, "this {} has {} columns, but the first has {}", part, types.size(),
                    common.size());
  }
  for (size_t i = 0; i < common.size(); ++i) {
    const std::optional<Type> type = CommonType(common[i].type, types[i].type);
    if (!type) {
      throw InvalidAt(span, "column {} is {} in this {}, but {} before it", Quoted(common[i].name),
                      types[i].type.WithNullable(true).ToString(), part,
                      common[i].type.WithNullable(true).ToString());
    }
    common[i].type = *type;
  }
}

// The value among values[begin, end) whose position is `row`, by halving, so that a long list
// costs each row few comparisons.
ExprPtr Pick(const ExprPtr& row, const std::vector<ExprPtr>& values, size_t begin, size_t end) {
  if (end - begin == 1) return values[begin];
  const size_t middle = (begin + end) / 2;
  return Call("CASE", {Call("<", {row, Literal(std::to_string(middle), row->type)}),
                       Pick(row, values, begin, middle), Pick(row, values, middle, end)});
}

Scope ScopeOf(const sql::TableReference& from, const Schema& columns) {
  const auto* table = std::get_if<sql::TableName>(&from.source);
  std::string name = table != nullptr ? table->path.back().text : "";
  std::string description = table != nullptr ? Quoted(name) : "the FROM clause";
  return {columns, from.alias ? from.alias->text : std::move(name), std::move(description)};
}

}  // namespace

NodePtr QueryBinder::Bind(const sql::Query& query) {
  if (++nesting_ > sql::kMaxNesting) {
    throw InvalidAt(query.span, "views and subqueries are nested more than {} levels deep",
                    sql::kMaxNesting);
  }
  NodePtr rows = sql::At(query.span, [&] {
    return std::visit([&](const auto& body) { return BindBody(body, query.span); }, query.body);
  });
  --nesting_;
  return rows;
}

NodePtr QueryBinder::Bind(const sql::NamedQuery& query) {
  return Rename(Bind(*query.query), query.columns);
}

NodePtr QueryBinder::BindBody(const sql::Select& select, const sql::Span& span) {
  if (select.qualify) throw NotImplementedAt(select.qualify->span, "QUALIFY");
  if (!select.grouping_sets.empty()) throw NotImplementedAt(*select.group_by, "GROUPING SETS");
  if (!select.from) {
    const NodePtr one_row = builder_.Add(Calc{}, {Sequence(1, span)}, span);
    return BindSelect(select, span, one_row, Scope({}, "", "a query without FROM"), builder_);
  }
  const NodePtr input = BindFrom(*select.from);
  return BindSelect(select, span, input, ScopeOf(*select.from, input->schema), builder_);
}

NodePtr QueryBinder::BindBody(const sql::Values& values, const sql::Span& span) {
  const Scope no_columns({}, "", "VALUES");
  ExpressionBinder binder(no_columns, builder_, "VALUES");
  std::vector<Projection> rows;
  Schema common;
  for (const sql::Values::Row& written : values.rows) {
    Projection& row = rows.emplace_back();
    for (const sql::ExpressionPtr& value : written.values) {
      row.Add(fmt::format("EXPR${}", row.values.size()), binder.Bind(*value));
    }
    if (common.empty()) common = row.schema();
    Widen(common, row.schema(), "row", written.span);
  }
  const NodePtr numbers = Sequence(rows.size(), span);
  Calc calc;
  for (size_t i = 0; i < common.size(); ++i) {
    std::vector<ExprPtr> column;
    for (const Projection& row : rows) column.push_back(Cast(row.values[i], common[i].type));
    calc.columns.Add(common[i].name, Pick(ColumnOf(numbers->schema, 0), column, 0, column.size()));
  }
  return builder_.Add(std::move(calc), {numbers}, span);
}

NodePtr QueryBinder::BindBody(const sql::UnionAll& all, const sql::Span& span) {
  std::vector<NodePtr> inputs;
  for (const sql::QueryPtr& query : all.inputs) inputs.push_back(Bind(*query));
  Schema common = inputs[0]->schema;
  for (size_t i = 1; i < inputs.size(); ++i) {
    Widen(common, inputs[i]->schema, "query", all.inputs[i]->span);
  }
  for (NodePtr& input : inputs) {
    Projection columns = Projection::Of(input->schema);
    for (size_t i = 0; i < common.size(); ++i) {
      columns.values[i] = Cast(columns.values[i], common[i].type);
    }
    input = builder_.Add(Calc{std::move(columns)}, {input}, span);
  }
  return builder_.Add(Union{}, std::move(inputs), span);
}

NodePtr QueryBinder::BindBody(const sql::With& with, const sql::Span& /*span*/) {
  with_clauses_.emplace_back();
  for (const sql::NamedQuery& table : with.tables) {
    if (with_clauses_.back().names.HasExactly(table.name.text)) {
      throw InvalidAt(table.name.span, "WITH defines {} twice", Quoted(table.name.text));
    }
    NodePtr rows = Bind(table);
    with_clauses_.back().names.Add(table.name.text);
    with_clauses_.back().tables.push_back(std::move(rows));
  }
  NodePtr rows = Bind(*with.body);
  with_clauses_.pop_back();
  return rows;
}

NodePtr QueryBinder::BindFrom(const sql::TableReference& from) {
  const auto bind_argument = [&](const sql::TableArgument& data) {
    return BindTableArgument(data);
  };
  const NodePtr rows = std::visit(
      Overloaded{
          [&](const sql::TableName& table) { return BindTable(table.path); },
          [&](const sql::QueryPtr& query) { return Bind(*query); },
          [](const sql::JoinPtr& join) -> NodePtr { throw NotImplementedAt(join->span, "JOIN"); },
          [&](const sql::TableFunction& function) {
            if (function.name.text == "SESSION") throw NotImplementedAt(from.span, "SESSION");
            return BindWindowFunction(function, from.span, bind_argument, builder_);
          }},
      from.source);
  return Rename(rows, from.column_aliases);
}

NodePtr QueryBinder::BindTableArgument(const sql::TableArgument& argument) {
  if (!argument.partition_by.empty()) throw NotImplementedAt(argument.span, "PARTITION BY");
  if (const auto* table = std::get_if<sql::TableName>(&argument.value))
    return BindTable(table->path);
  if (const auto* query = std::get_if<sql::QueryPtr>(&argument.value)) return Bind(**query);
  throw InvalidAt(argument.span, "expected TABLE and a name, or a query in parentheses");
}

NodePtr QueryBinder::BindTable(const sql::Path& path) {
  const sql::Name& name = path.back();
  // A table whose name matches exactly wins over a WITH entry in another letter case.
  const bool exact_only = catalog_.HasExactly(name.text);
  for (auto clause = with_clauses_.rbegin(); path.size() == 1 && clause != with_clauses_.rend();
       ++clause) {
    if (exact_only && !clause->names.HasExactly(name.text)) continue;
    if (const auto found = clause->names.Find(name)) return clause->tables[*found];
  }
  const Definition& definition =
      catalog_.Get(path, with_clauses_.empty() ? std::span<const std::string>()
                                               : with_clauses_.back().names.names());
  if (const auto* table = std::get_if<TableDefinition>(&definition)) return table->rows;
  return BindView(std::get<sql::NamedQuery>(definition), SpanOf(path));
}

NodePtr QueryBinder::BindView(const sql::NamedQuery& view, const sql::Span& use) {
  const auto [entry, is_new] = views_.try_emplace(&view);
  if (is_new) {
    std::vector<WithClause> outer = std::exchange(with_clauses_, {});
    entry->second = Bind(view);
    with_clauses_ = std::move(outer);
  }
  if (!entry->second) throw InvalidAt(use, "the view {} reads itself", Quoted(view.name.text));
  return entry->second;
}

NodePtr QueryBinder::Rename(const NodePtr& rows, const std::vector<sql::Name>& names) {
  if (names.empty()) return rows;
  if (names.size() != rows->schema.size()) {
    throw InvalidAt(SpanOf(names), "there are {} names for {} columns", names.size(),
                    rows->schema.size());
  }
  Projection columns = Projection::Of(rows->schema);
  for (size_t i = 0; i < names.size(); ++i) columns.names[i] = names[i].text;
  return builder_.Add(Calc{std::move(columns)}, {rows}, SpanOf(names));
}

NodePtr QueryBinder::Sequence(size_t rows, const sql::Span& span) {
  const Schema columns = {{"n", Type(TypeId::kBigInt).NotNull()}};
  TableSpec spec{fmt::format("VALUES({})", rows),
                 columns,
                 {{"connector", "datagen"},
                  {"fields.n.kind", "sequence"},
                  {"fields.n.start", "0"},
                  {"fields.n.end", std::to_string(rows - 1)},
                  {"rows-per-second", "1000000000"},
                  {"scan.parallelism", "1"}}};
  const TablePtr table = std::make_shared<Table>(Table{.spec = std::move(spec), .span = span});
  return builder_.Add(Scan{table, columns, Projection::Of(columns)}, {}, span);
}

}  // namespace weir::planner
