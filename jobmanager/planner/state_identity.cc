#include "jobmanager/planner/state_identity.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "common/expr/expr_proto.h"

namespace weir::planner {
namespace {

using Texts = std::vector<std::string>;

std::string Digest(const std::string& text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// "NAME(a, b)". A long one becomes its digest, so views that use a column twice cannot blow it up.
std::string Term(const std::string& name, const Texts& arguments) {
  constexpr size_t kLongest = 300;
  const std::string text = absl::StrCat(name, "(", absl::StrJoin(arguments, ", "), ")");
  return text.size() <= kLongest ? text : "#" + Digest(text);
}

std::string UnorderedTerm(const std::string& name, Texts arguments) {
  std::sort(arguments.begin(), arguments.end());
  return Term(name, arguments);
}

std::string Enclosed(const std::string& text, const std::string& quote) {
  return quote + absl::StrReplaceAll(text, {{quote, quote + quote}}) + quote;
}

std::string Spell(const Type& type) { return type.WithNullable(true).ToString(); }

// Spells expressions over columns that are spelled already.
class Speller {
 public:
  explicit Speller(const Texts& columns) : columns_(columns) {}

  const std::string& operator()(const Expr& expr) {
    if (expr.kind == Expr::Kind::kColumn) return columns_[expr.index];
    std::string& text = parts_[&expr];
    if (text.empty()) text = expr.kind == Expr::Kind::kLiteral ? Constant(expr) : Compound(expr);
    return text;
  }

 private:
  static std::string Constant(const Expr& expr) {
    const proto::Expr value = ToProto(expr);
    return Term(Spell(expr.type), {value.has_literal() ? Enclosed(value.literal(), "'") : "NULL"});
  }

  std::string Compound(const Expr& expr) {
    Texts arguments;
    for (const ExprPtr& argument : expr.arguments) arguments.push_back((*this)(*argument));
    if (expr.kind == Expr::Kind::kField) {
      return arguments[0] + "." + Enclosed(expr.arguments[0]->type.fields()[expr.index].name, "`");
    }
    if (expr.function == "CAST" || expr.function == "TRY_CAST")
      arguments.push_back(Spell(expr.type));
    return Term(expr.function, arguments);
  }

  const Texts& columns_;
  std::unordered_map<const Expr*, std::string> parts_;
};

// What a node puts out, in terms of source tables, and free of aliases and views.
struct Meaning {
  std::string rows;
  Texts columns;
  // Filters on append-only streams. State stays right when they are edited: it holds the old rows
  // by the old filter, as the user expects.
  std::string filters;
};

Texts Spell(const Projection& projection, const Texts& input) {
  Speller spell(input);
  Texts columns;
  for (const ExprPtr& value : projection.values) columns.push_back(spell(*value));
  return columns;
}

std::string Spell(const Windowing& windowing, const Meaning& input) {
  const proto::Window& window = windowing.window;
  return Term(proto::Window::Kind_Name(window.kind()),
              {input.columns[windowing.time_column], absl::StrCat("step ", window.step_ms(), " ms"),
               absl::StrCat("size ", window.size_ms(), " ms"),
               absl::StrCat("offset ", window.offset_ms(), " ms")});
}

void AddWindowColumns(const std::string& window, Texts& columns) {
  for (const char* part : {"START", "END", "TIME"}) columns.push_back(Term(part, {window}));
}

class StateNamer {
 public:
  Job Run(const Job& job) {
    const std::vector<NodePtr> nodes = NodesOf(job);
    for (const NodePtr& node : nodes) {
      meanings_[node.get()] =
          std::visit([&](const auto& op) { return Describe(op, *node); }, node->op);
    }
    FindSinks(nodes);
    for (const NodePtr& node : nodes) {
      if (node->As<Aggregate>() == nullptr) continue;
      for (const std::string& id : CandidateIds(*node)) ++claims_[id];
    }
    return Rewrite(job,
                   [&](const Node& original, const NodePtr& node) { return Name(original, node); });
  }

 private:
  const Meaning& InputOf(const Node& node) const { return meanings_.at(&node.input()); }

  static Meaning Describe(const Scan& scan, const Node& /*node*/) {
    const std::string table = Enclosed(scan.table->spec.name, "`");
    Texts stored;
    for (const Field& column : scan.read)
      stored.push_back(table + "." + Enclosed(column.name, "`"));
    return {table, Spell(scan.columns, stored)};
  }

  Meaning Describe(const Calc& calc, const Node& node) const {
    const Meaning& input = InputOf(node);
    Meaning meaning{input.rows, Spell(calc.columns, input.columns), input.filters};
    if (calc.filter) {
      // Under an edited filter, an updating stream would retract rows that the state never took.
      std::string& filtered = node.updates ? meaning.rows : meaning.filters;
      filtered = Term("FILTER", {filtered, Speller(input.columns)(*calc.filter)});
    }
    return meaning;
  }

  Meaning Describe(const Union& /*op*/, const Node& node) const {
    const auto unite = [&](const auto& part) {
      Texts parts;
      for (const NodePtr& input : node.inputs) {
        const Meaning& meaning = meanings_.at(input.get());
        parts.push_back(part(meaning));
      }
      return UnorderedTerm("UNION", std::move(parts));
    };
    Meaning meaning{unite([](const Meaning& input) { return input.rows; })};
    meaning.filters = unite([](const Meaning& input) {
      return Term("OF", {input.rows, input.filters});
    });
    for (size_t i = 0; i < node.schema.size(); ++i) {
      meaning.columns.push_back(unite([&](const Meaning& input) {
        return Term("OF", {input.rows, input.columns[i]});
      }));
    }
    return meaning;
  }

  Meaning Describe(const WindowAssign& assign, const Node& node) const {
    Meaning meaning = InputOf(node);
    const std::string window = Spell(assign.windowing, meaning);
    meaning.rows = Term("WINDOWS", {meaning.rows, window});
    AddWindowColumns(window, meaning.columns);
    return meaning;
  }

  Meaning Describe(const Aggregate& aggregate, const Node& node) const {
    const Meaning& input = InputOf(node);
    const auto typed = [&](const std::vector<uint32_t>& columns) {
      Texts texts;
      for (const uint32_t i : columns) {
        texts.push_back(input.columns[i] + " " + Spell(node.input().schema[i].type));
      }
      return texts;
    };
    Meaning meaning{.filters = input.filters};
    for (const uint32_t key : aggregate.keys) meaning.columns.push_back(input.columns[key]);
    for (const Aggregate::Call& call : aggregate.calls) {
      meaning.columns.push_back(
          Term(call.function + (call.distinct ? " DISTINCT" : ""), typed(call.arguments)));
    }
    Texts definition = {input.rows, Term("KEYS", typed(aggregate.keys))};
    if (aggregate.windowing) {
      definition.push_back(Spell(*aggregate.windowing, input));
      AddWindowColumns(definition.back(), meaning.columns);
    }
    meaning.rows = Term("AGGREGATE", definition);
    return meaning;
  }

  template <typename Sink>
  static Meaning Describe(const Sink& /*op*/, const Node& /*node*/) {
    return {};
  }

  void FindSinks(const std::vector<NodePtr>& nodes) {
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      std::set<std::string>& sinks = sinks_[node->get()];
      if (const auto* insert = (*node)->As<Insert>()) sinks.insert(insert->table->spec.name);
      for (const NodePtr& input : (*node)->inputs)
        sinks_[input.get()].insert(sinks.begin(), sinks.end());
    }
  }

  // From the one that survives the most edits to the one that says the most.
  std::array<std::string, 4> CandidateIds(const Node& node) const {
    const Meaning& meaning = meanings_.at(&node);
    const std::set<std::string>& sinks = sinks_.at(&node);
    const std::string by_filters = Term("FILTERED", {meaning.rows, meaning.filters});
    const std::string by_sinks =
        Term("INTO", {by_filters, Term("SINKS", {sinks.begin(), sinks.end()})});
    const std::string by_calls =
        Term("GIVING", {by_sinks, UnorderedTerm("COLUMNS", meaning.columns)});
    return {Digest(meaning.rows), Digest(by_filters), Digest(by_sinks), Digest(by_calls)};
  }

  // Operators that nothing else tells apart have interchangeable state: aggregations compute the
  // same, and any writer of a table can commit what another prepared.
  std::string Numbered(const std::string& id) {
    const int count = ++uses_[id];
    return count == 1 ? id : fmt::format("{}#{}", id, count);
  }

  StateName NameTable(const char* role, const Table& table) {
    return {
        Numbered(fmt::format("{}:{}:{}", role, table.connector(), Enclosed(table.spec.name, "`"))),
        fmt::format("{} {} ({})", role, table.spec.name, table.connector())};
  }

  StateName NameAggregate(const Node& node, Aggregate& aggregate) {
    const Meaning& meaning = meanings_.at(&node);
    for (size_t i = 0; i < aggregate.calls.size(); ++i) {
      aggregate.calls[i].state_part = meaning.columns[aggregate.keys.size() + i];
    }
    const std::array<std::string, 4> ids = CandidateIds(node);
    const auto unique = std::find_if(ids.begin(), ids.end() - 1,
                                     [&](const std::string& id) { return claims_.at(id) == 1; });
    const Meaning& input = InputOf(node);
    const auto keys = std::span(meaning.columns).first(aggregate.keys.size());
    std::string description = "aggregation of " + input.rows;
    if (!keys.empty()) description += " by " + absl::StrJoin(keys, ", ");
    if (aggregate.windowing) description += " in " + Spell(*aggregate.windowing, input);
    return {Numbered("aggregate:" + *unique), std::move(description)};
  }

  NodePtr Name(const Node& original, const NodePtr& node) {
    Operator op = node->op;
    StateName state;
    if (const auto* scan = node->As<Scan>()) state = NameTable("source", *scan->table);
    if (const auto* insert = node->As<Insert>()) state = NameTable("sink", *insert->table);
    if (auto* aggregate = std::get_if<Aggregate>(&op)) state = NameAggregate(original, *aggregate);
    return state.id.empty() ? node
                            : MakeNode(std::move(op), node->inputs, node->span, std::move(state));
  }

  std::unordered_map<const Node*, Meaning> meanings_;
  std::unordered_map<const Node*, std::set<std::string>> sinks_;  // The tables that a node feeds.
  std::map<std::string, int> claims_;                             // Aggregations per candidate id.
  std::map<std::string, int> uses_;
};

}  // namespace

Job NameState(const Job& job) { return StateNamer().Run(job); }

}  // namespace weir::planner
