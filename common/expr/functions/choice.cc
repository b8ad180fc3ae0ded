// Functions that give one of their arguments, or tell its type.

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/nested_kernel.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

// Applies a kernel of two arguments to any number, from left to right.
class FoldKernel final : public StrictKernel {
 public:
  explicit FoldKernel(StrictKernelPtr pair) : StrictKernel({}), pair_(std::move(pair)) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                  Failure& failure) override {
    ColumnPtr values = arguments.front();
    for (const ColumnPtr& next : arguments.subspan(1)) {
      values = pair_->Apply(result, std::array{values, next}, failure);
    }
    return values;
  }

 private:
  StrictKernelPtr pair_;
};

template <typename T>
bool IsLess(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

KernelPtr ExtremeKernel(const Expr& call) {
  const bool greatest = call.function == "GREATEST";
  return std::make_unique<FoldKernel>(
      VisitLayout(call.type.layout(), [greatest]<typename T>(std::type_identity<T>) {
        if constexpr (std::is_same_v<T, StringRef>) {
          return Vectorize([greatest](std::string_view a, std::string_view b) {
            return Slice{(a < b) == greatest ? b : a};
          });
        } else {
          return Vectorize([greatest](T a, T b) -> T { return IsLess(a, b) == greatest ? b : a; });
        }
      }));
}

std::optional<Type> ExtremeRule(Arguments& arguments) {
  auto type = arguments.empty() ? std::nullopt : Unify(arguments);
  return type && type->IsNested() ? std::nullopt : type;
}

std::optional<Type> ElementRule(Arguments& arguments) {
  if (arguments.size() < 2 || !Integer(arguments[0])) return std::nullopt;
  const auto type = Unify(std::span(arguments).subspan(1));
  if (!type || type->layout() != Layout::kString) return std::nullopt;
  return type->WithNullable(true);
}

Fault Element(const ArgumentRow& in, ColumnBuilder& out) {
  const int64_t position = in.Get<int64_t>(0);
  if (position < 1 || static_cast<size_t>(position) >= in.count()) return Fault::kNull;
  out.AddFrom(in.column(position), in.index(position));
  return Fault::kNone;
}

// Flink names an interval by the unit that it is held in.
std::string SummaryText(const Type& type) {
  if (!IsInterval(type)) return type.ToString();
  return fmt::format("INTERVAL {}{}", type.id() == TypeId::kIntervalDayTime ? "SECOND(3)" : "MONTH",
                     type.nullable() ? "" : " NOT NULL");
}

// Without the short names, as Flink writes a type to read it back.
std::string SerializableText(const Type& type) {
  if (type.IsNested()) {
    std::string text = type.ToString();
    std::string fields;
    for (const Field& field :
         type.id() == TypeId::kMultiset ? type.fields().first(1) : type.fields()) {
      fields += fields.empty() ? "" : ", ";
      if (type.id() == TypeId::kRow) {
        fields += fmt::format("`{}` ", absl::StrReplaceAll(field.name, {{"`", "``"}}));
      }
      fields += SerializableText(field.type);
    }
    const size_t start = text.find('<') + 1;
    return text.replace(start, text.rfind('>') - start, fields);
  }
  const std::string name = NameOf(type);
  const char* suffix = type.nullable() ? "" : " NOT NULL";
  if (name == "STRING" || name == "BYTES") {
    return fmt::format("{}({}){}", type.IsText() ? "VARCHAR" : "VARBINARY", type.precision(),
                       suffix);
  }
  if (type.id() != TypeId::kTimestampLtz) return SummaryText(type);
  return fmt::format("TIMESTAMP({}) WITH LOCAL TIME ZONE{}", type.precision(), suffix);
}

ExprPtr ExpandTypeOf(const Arguments& arguments) {
  if (arguments.empty() || arguments.size() > 2) return nullptr;
  const Type& type = arguments[0]->type;
  ExprPtr summary = Literal(SummaryText(type), Type::String());
  if (arguments.size() == 1) return summary;
  if (arguments[1]->type.id() != TypeId::kBoolean) return nullptr;
  return Call("IF", {arguments[1], Literal(SerializableText(type), Type::String()), summary});
}

}  // namespace

void AddChoices(Registry& registry) {
  registry.Add({"GREATEST", "GREATEST(value, ...) with a common type",
                "The greatest, or NULL if one is. NaN is above every number.", ExtremeRule,
                ExtremeKernel});
  registry.Add({"LEAST", "LEAST(value, ...) with a common type", "The least, or NULL if one is.",
                ExtremeRule, ExtremeKernel});
  registry.Add({"ELT", "ELT(n, string or bytes, ...)",
                "The nth of the others, counting from 1, or NULL.", ElementRule,
                [](const Expr&) { return RowByRowWithNulls(Element); }});
  registry.Add({.name = "TYPEOF",
                .usage = "TYPEOF(value[, in_full])",
                .description = "The name of its type; with TRUE, VARCHAR(2147483647) for STRING.",
                .expand = ExpandTypeOf});
}

}  // namespace weir::expr
