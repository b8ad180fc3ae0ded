#include "jobmanager/planner/meaning.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <xxhash.h>

#include <algorithm>

#include "common/expr/expr_proto.h"

namespace weir::planner {
namespace {

std::string Spell(const Type& type) { return type.WithNullable(true).ToString(); }

// Descriptions are made in a pass of their own, which leaves out what only keeps texts apart.
enum class Style : uint8_t { kExact, kReadable };

std::string SpellName(const std::string& name, Style style) {
  return style == Style::kExact ? Enclosed(name, "`") : name;
}

// Spells expressions over columns that are spelled already.
class Speller {
 public:
  Speller(const Texts& columns, Style style) : columns_(columns), style_(style) {}

  const std::string& operator()(const Expr& expr) {
    if (expr.kind == Expr::Kind::kColumn) return columns_[expr.index];
    std::string& text = parts_[&expr];
    if (text.empty()) text = expr.kind == Expr::Kind::kLiteral ? Constant(expr) : Compound(expr);
    return text;
  }

 private:
  std::string Constant(const Expr& expr) const {
    if (style_ == Style::kReadable) return ToSql(expr, {});
    const proto::Expr value = ToProto(expr);
    return Term(Spell(expr.type), {value.has_literal() ? Enclosed(value.literal(), "'") : "NULL"});
  }

  std::string Compound(const Expr& expr) {
    Texts arguments;
    for (const ExprPtr& argument : expr.arguments) arguments.push_back((*this)(*argument));
    if (expr.kind == Expr::Kind::kField) {
      return arguments[0] + "." +
             SpellName(expr.arguments[0]->type.fields()[expr.index].name, style_);
    }
    if (expr.function == "CAST" || expr.function == "TRY_CAST")
      arguments.push_back(Spell(expr.type));
    const bool infix = style_ == Style::kReadable && arguments.size() == 2 &&
                       absl::ascii_ispunct(expr.function[0]);
    return infix ? Term("", {absl::StrJoin(arguments, " " + expr.function + " ")})
                 : Term(expr.function, arguments);
  }

  const Texts& columns_;
  const Style style_;
  std::unordered_map<const Expr*, std::string> parts_;
};

Texts Spell(const Projection& projection, const Texts& input, Style style) {
  Speller spell(input, style);
  Texts columns;
  for (const ExprPtr& value : projection.values) columns.push_back(spell(*value));
  return columns;
}

void AddWindowColumns(const std::string& window, Texts& columns) {
  for (const char* part : {"START", "END", "TIME"}) columns.push_back(Term(part, {window}));
}

std::string Listed(const char* introduction, std::span<const std::string> items) {
  return items.empty() ? "" : introduction + absl::StrJoin(items, ", ");
}

class Describer {
 public:
  Describer(const std::string& zone, Style style) : zone_(zone), style_(style) {}

  Meanings Run(const std::vector<NodePtr>& nodes) && {
    for (const NodePtr& node : nodes) {
      meanings_[node.get()] =
          std::visit([&](const auto& op) { return Describe(op, *node); }, node->op);
    }
    return std::move(meanings_);
  }

 private:
  const Meaning& InputOf(const Node& node) const { return meanings_.at(&node.input()); }

  // Keys are stored by their types.
  Texts Typed(const Node& input, const std::vector<uint32_t>& columns) const {
    Texts texts;
    for (const uint32_t i : columns) {
      texts.push_back(meanings_.at(&input).columns[i]);
      if (style_ == Style::kExact) texts.back() += " " + Spell(input.schema[i].type);
    }
    return texts;
  }

  std::string SpellWindows(const Windowing& windowing, const Node& input) const {
    const proto::Window& window = windowing.window;
    const auto length = [](const char* name, int64_t milliseconds, int64_t months) {
      return months != 0 ? absl::StrCat(name, " ", months, " months")
                         : absl::StrCat(name, " ", milliseconds, " ms");
    };
    Texts arguments = {meanings_.at(&input).columns[windowing.time_column],
                       length("step", window.step_ms(), window.step_months()),
                       length("size", window.size_ms(), window.size_months()),
                       length("offset", window.offset_ms(), window.offset_months())};
    if (window.time_base() != proto::WALL_CLOCK) arguments.push_back("zone " + zone_);
    if (windowing.IsSession())
      arguments.push_back(Term("PARTITIONS", Typed(input, windowing.partition_keys)));
    return Term(proto::Window::Kind_Name(window.kind()), arguments);
  }

  Meaning Describe(const Scan& scan, const Node& /*node*/) const {
    const std::string table = SpellName(scan.table->spec.name, style_);
    Texts stored;
    for (const Field& column : scan.read)
      stored.push_back(table + "." + SpellName(column.name, style_));
    Meaning meaning{scan.table->gives_updates ? Term("CHANGES", {table}) : table,
                    Spell(scan.columns, stored, style_)};
    if (scan.watermark) {
      meaning.columns.push_back(Term("WATERMARK", {meaning.columns[scan.watermark->time_column]}));
    }
    return meaning;
  }

  Meaning Describe(const Calc& calc, const Node& node) const {
    const Meaning& input = InputOf(node);
    Meaning meaning{input.rows, Spell(calc.columns, input.columns, style_), input.filters};
    if (calc.filter) {
      // Under an edited filter, an updating stream would retract rows that the state never took.
      std::string& filtered = node.updates ? meaning.rows : meaning.filters;
      filtered = Term("FILTER", {filtered, Speller(input.columns, style_)(*calc.filter)});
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

  Meaning Describe(const Expand& expand, const Node& node) const {
    const Meaning& input = InputOf(node);
    std::vector<Texts> copies(node.schema.size());  // By column.
    for (const Projection& projection : expand.projections) {
      const Texts columns = Spell(projection, input.columns, style_);
      for (size_t i = 0; i < columns.size(); ++i) copies[i].push_back(columns[i]);
    }
    Meaning meaning{
        Term("COPIES", {input.rows, absl::StrCat(expand.projections.size())}), {}, input.filters};
    for (const Texts& values : copies) {
      const bool varies = std::ranges::count(values, values[0]) < std::ssize(values);
      meaning.columns.push_back(varies ? Term("EACH", values) : values[0]);
    }
    return meaning;
  }

  Meaning Describe(const WindowAssign& assign, const Node& node) const {
    Meaning meaning = InputOf(node);
    const std::string window = SpellWindows(assign.windowing, node.input());
    meaning.description = absl::StrCat("sessions of ", meaning.rows, " in ", window);
    meaning.rows = Term("WINDOWS", {meaning.rows, window});
    AddWindowColumns(window, meaning.columns);
    return meaning;
  }

  Meaning Describe(const Aggregate& aggregate, const Node& node) const {
    const Meaning& input = InputOf(node);
    Meaning meaning{.filters = input.filters};
    for (const uint32_t key : aggregate.keys) meaning.columns.push_back(input.columns[key]);
    meaning.description = "aggregation of " + input.rows + Listed(" by ", meaning.columns);
    for (const Aggregate::Call& call : aggregate.calls) {
      meaning.columns.push_back(Term(call.function + (call.distinct ? " DISTINCT" : ""),
                                     Typed(node.input(), call.arguments)));
    }
    Texts definition = {input.rows, Term("KEYS", Typed(node.input(), aggregate.keys))};
    if (aggregate.windowing) {
      definition.push_back(SpellWindows(*aggregate.windowing, node.input()));
      AddWindowColumns(definition.back(), meaning.columns);
      meaning.description += " in " + definition.back();
    }
    if (aggregate.firing) {
      // More lateness would reopen windows whose state is gone.
      definition.push_back(Term("FIRING", {absl::StrCat(aggregate.firing->allowed_lateness_ms())}));
      meaning.description += " with early or late firing";
    }
    meaning.rows = Term("AGGREGATE", definition);
    return meaning;
  }

  Meaning Describe(const Join& join, const Node& node) const {
    const Meaning& left = InputOf(node);
    const Meaning& right = meanings_.at(node.inputs[1].get());
    const auto spell = [&](const Join::Key& key) {
      return absl::StrCat(Typed(node.input(), {key.left})[0], key.null_safe ? " <=> " : " = ",
                          Typed(*node.inputs[1], {key.right})[0]);
    };
    Texts keys;
    for (const Join::Key& key : join.keys) keys.push_back(spell(key));
    const std::string& kind = proto::WindowJoin::Kind_Name(join.kind);
    Meaning meaning{Term(kind + " JOIN", {left.rows, right.rows, Term("KEYS", keys),
                                          join.window_ends ? spell(*join.window_ends) : ""})};
    meaning.description =
        absl::StrCat(kind, " join of ", left.rows, " and ", right.rows, Listed(" on ", keys));
    // Both sides may be the same table.
    for (const std::string& column : left.columns)
      meaning.columns.push_back(Term("LEFT", {column}));
    for (const std::string& column : right.columns)
      meaning.columns.push_back(Term("RIGHT", {column}));
    // A window join applies its condition only to what it puts out.
    const std::string condition =
        join.condition ? Speller(meaning.columns, style_)(*join.condition) : "";
    meaning.filters = Term("JOIN", {left.filters, right.filters, condition});
    meaning.columns.resize(node.schema.size());
    return meaning;
  }

  Meaning Describe(const Over& over, const Node& node) const {
    Meaning meaning = InputOf(node);
    Texts order;
    for (const Over::SortKey& key : over.order) {
      order.push_back(absl::StrCat(Typed(node.input(), {key.column})[0],
                                   key.descending ? " DESC" : "",
                                   key.nulls_first ? " NULLS FIRST" : " NULLS LAST"));
    }
    const Texts keys = Typed(node.input(), over.partition_keys);
    const std::string rank =
        Term(proto::WindowRank::Function_Name(over.function),
             {Term("KEYS", keys), over.window_end ? meaning.columns[*over.window_end] : "",
              Term("ORDER", order)});
    const Over::Ranks kept = over.kept.value_or(Over::Ranks{0, 0});
    meaning.description = absl::StrCat("top ", kept.last, " of ", meaning.rows,
                                       Listed(" per ", keys), Listed(" by ", order));
    // The rows before the first rank are stored too.
    meaning.rows = Term("TOP", {meaning.rows, rank, absl::StrCat(kept.last)});
    meaning.filters = Term("FROM", {meaning.filters, absl::StrCat(kept.first)});
    meaning.columns.push_back(rank);
    return meaning;
  }

  template <typename Sink>
  static Meaning Describe(const Sink& /*op*/, const Node& /*node*/) {
    return {};
  }

  const std::string& zone_;
  const Style style_;
  Meanings meanings_;
};

}  // namespace

Meanings MeaningsOf(const std::vector<NodePtr>& nodes, const std::string& zone) {
  Meanings meanings = Describer(zone, Style::kExact).Run(nodes);
  for (auto& [node, readable] : Describer(zone, Style::kReadable).Run(nodes)) {
    meanings[node].description = std::move(readable.description);
  }
  return meanings;
}

std::string Digest(const std::string& text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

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

}  // namespace weir::planner
