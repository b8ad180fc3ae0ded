// The functions that read JSON text.

#include "common/base/text.h"
#include "common/data/value_text.h"
#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/json/keywords.h"
#include "common/expr/functions/json/path.h"
#include "common/expr/nested_kernel.h"
#include "common/expr/prepared.h"

namespace weir::expr {
namespace {

using Kind = JsonDocument::Kind;
using Value = JsonDocument::Value;

// Why a row has no ordinary result. It decides between ON EMPTY and ON ERROR.
struct Miss {
  bool is_error = false;
  std::string_view reason;
};

// A malformed path is a row's error, even if it is constant.
struct PathOrMalformed {
  explicit PathOrMalformed(std::string_view text) {
    try {
      path.emplace(text);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalid) throw;
    }
  }

  std::optional<JsonPath> path;
};

// What JSON_EXISTS, JSON_VALUE and JSON_QUERY share: their first arguments are a text and a path.
class Lookup {
 public:
  explicit Lookup(const Expr& call) : name_(call.function), paths_(*call.arguments[1]) {}

 protected:
  // Never a JSON null. If there is nothing, miss() says why.
  std::optional<Value> Find(const ArgumentRow& in) {
    std::optional<JsonPath>& path = paths_.Get(in.Text(1))->path;
    if (!path) return MissWith(true, "the path is malformed");
    is_lax_ = path->is_lax();
    if (!document_.Parse(in.Text(0))) return MissByMode("the text is not JSON");
    if (document_.kind(JsonDocument::kRoot) == Kind::kNull) return MissWith(true, "it is null");
    const auto found = path->Find(document_);
    if (!found || document_.kind(*found) == Kind::kNull) return MissByMode("there is no value");
    return found;
  }

  std::nullopt_t MissWith(bool is_error, std::string_view reason) {
    miss_ = {is_error, reason};
    return std::nullopt;
  }
  // What is an error in strict mode is an empty result in lax mode.
  std::nullopt_t MissByMode(std::string_view reason) { return MissWith(!is_lax_, reason); }

  [[noreturn]] void Fail(const ArgumentRow& in) const {
    throw Invalid("cannot compute {} of {} at {}: {}; use NULL ON {} to go on", name_,
                  Quoted(in.Text(0)), Quoted(in.Text(1)), miss_.reason,
                  miss_.is_error ? "ERROR" : "EMPTY");
  }

  const Miss& miss() const { return miss_; }
  JsonDocument& document() { return document_; }

  // Lasts until the next call.
  std::string_view TextOf(Value value) {
    text_.clear();
    document_.AppendText(value, text_);
    return text_;
  }

 private:
  std::string name_;
  Prepared<PathOrMalformed> paths_;
  JsonDocument document_;
  bool is_lax_ = false;
  Miss miss_;
  std::string text_;
};

class Exists : public Lookup {
 public:
  explicit Exists(const Expr& call)
      : Lookup(call),
        on_error_(KeywordOf<Answer>(call, 2, {"FALSE", "TRUE", "UNKNOWN", "ERROR"})) {}

  bool CanFail() const { return on_error_ == Answer::kError; }

  Fault Compute(const ArgumentRow& in, ColumnBuilder& out) {
    const Answer answer = Find(in) ? Answer::kTrue : miss().is_error ? on_error_ : Answer::kFalse;
    if (answer == Answer::kError) Fail(in);
    if (answer == Answer::kUnknown) return Fault::kNull;
    out.Add<bool>(answer == Answer::kTrue);
    return Fault::kNone;
  }

 private:
  enum class Answer : uint8_t { kFalse, kTrue, kUnknown, kError };

  Answer on_error_;
};

// Arguments: text, path, ON EMPTY, its default, ON ERROR, its default, a NULL of the result type.
class ScalarValue : public Lookup {
 public:
  explicit ScalarValue(const Expr& call)
      : Lookup(call),
        on_empty_(FallbackOf(call, kOnEmpty)),
        on_error_(FallbackOf(call, kOnError)),
        parse_(ParserFor(call.type)) {}

  static std::optional<Type> Rule(Arguments& arguments) {
    if (!Signature({Text, Text, Text, AnyValue, Text, AnyValue, AnyValue}, Type())(arguments)) {
      return std::nullopt;
    }
    const Type type = arguments.back()->type.WithNullable(true);
    if (!type.IsText() && !type.IsNumeric() && type.id() != TypeId::kBoolean) return std::nullopt;
    for (const size_t i : {kOnEmpty + 1, kOnError + 1}) arguments[i] = Coerce(arguments[i], type);
    return type;
  }

  bool CanFail() const { return on_empty_ == Fallback::kError || on_error_ == Fallback::kError; }

  Fault Compute(const ArgumentRow& in, ColumnBuilder& out) {
    auto found = Find(in);
    if (found && !document().IsScalar(*found)) found = MissByMode("the value is not a scalar");
    if (found) {
      const size_t row = out.AddZero();
      if (parse_(TextOf(*found), out.values(), row)) return Fault::kNone;
      out.Truncate(row);
      MissWith(true, "the value does not suit the RETURNING type");
    }
    const Fallback fallback = miss().is_error ? on_error_ : on_empty_;
    if (fallback == Fallback::kError) Fail(in);
    if (fallback == Fallback::kNull) return Fault::kNull;
    const size_t given = (miss().is_error ? kOnError : kOnEmpty) + 1;
    out.AddFrom(in.column(given), in.index(given));
    return Fault::kNone;
  }

 private:
  enum class Fallback : uint8_t { kNull, kError, kDefault };

  static constexpr size_t kOnEmpty = 2;
  static constexpr size_t kOnError = 4;

  static Fallback FallbackOf(const Expr& call, size_t argument) {
    return KeywordOf<Fallback>(call, argument, {"NULL", "ERROR", "DEFAULT"});
  }

  Fallback on_empty_;
  Fallback on_error_;
  ValueParser parse_;
};

// Arguments: text, path, wrapper, ON EMPTY, ON ERROR, a NULL of the result type.
class Query : public Lookup {
 public:
  explicit Query(const Expr& call)
      : Lookup(call),
        wrapper_(KeywordOf<Wrapper>(call, 2, {"WITHOUT", "CONDITIONAL", "UNCONDITIONAL"})),
        on_empty_(FallbackOf(call, 3)),
        on_error_(FallbackOf(call, 4)),
        gives_array_(call.type.IsNested()) {
    if (gives_array_ && (on_empty_ == Fallback::kObject || on_error_ == Fallback::kObject)) {
      throw Invalid("JSON_QUERY that returns an ARRAY cannot give an EMPTY OBJECT");
    }
  }

  static std::optional<Type> Rule(Arguments& arguments) {
    if (!Signature({Text, Text, Text, Text, Text, AnyValue}, Type())(arguments))
      return std::nullopt;
    const Type& type = arguments.back()->type;
    if (type.IsText()) return type.WithNullable(true);
    if (type.id() != TypeId::kArray || !type.fields()[0].type.IsText()) return std::nullopt;
    return Type::Array(Type::String());
  }

  bool CanFail() const { return on_empty_ == Fallback::kError || on_error_ == Fallback::kError; }

  Fault Compute(const ArgumentRow& in, ColumnBuilder& out) {
    auto found = Find(in);
    if (found) found = Wrap(*found);
    if (found && document().IsScalar(*found)) found = MissByMode("the value is a scalar");
    if (found && gives_array_ && document().kind(*found) != Kind::kArray) {
      found = MissWith(true, "the value is not an array");
    }
    if (found) {
      gives_array_ ? AddElements(*found, out) : out.AddString(TextOf(*found));
      return Fault::kNone;
    }
    const Fallback fallback = miss().is_error ? on_error_ : on_empty_;
    if (fallback == Fallback::kError) Fail(in);
    if (fallback == Fallback::kNull) return Fault::kNull;
    gives_array_ ? out.Close() : out.AddString(fallback == Fallback::kArray ? "[]" : "{}");
    return Fault::kNone;
  }

 private:
  enum class Wrapper : uint8_t { kNever, kUnlessArray, kAlways };
  enum class Fallback : uint8_t { kNull, kError, kArray, kObject };

  static Fallback FallbackOf(const Expr& call, size_t argument) {
    return KeywordOf<Fallback>(call, argument, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"});
  }

  Value Wrap(Value value) {
    const bool wraps = wrapper_ == Wrapper::kAlways || (wrapper_ == Wrapper::kUnlessArray &&
                                                        document().kind(value) != Kind::kArray);
    return wraps ? document().AddContainer(Kind::kArray, {&value, 1}) : value;
  }

  void AddElements(Value array, ColumnBuilder& out) {
    elements_.clear();
    document().AppendChildren(array, elements_);
    for (const Value element : elements_) {
      document().kind(element) == Kind::kNull ? out.field(0).AddNull()
                                              : out.field(0).AddString(TextOf(element));
    }
    out.Close();
  }

  Wrapper wrapper_;
  Fallback on_empty_;
  Fallback on_error_;
  bool gives_array_;
  std::vector<Value> elements_;
};

template <typename Function>
KernelPtr LookupKernel(const Expr& call) {
  const auto function = std::make_shared<Function>(call);
  return RowByRowWithNulls(
      [function](const ArgumentRow& in, ColumnBuilder& out) {
        return in.IsNull(0) || in.IsNull(1) ? Fault::kNull : function->Compute(in, out);
      },
      function->CanFail() || call.arguments[1]->kind != Expr::Kind::kLiteral);
}

KernelPtr IsJsonKernel(const Expr& call) {
  enum class Wanted : uint8_t { kAny, kScalar, kArray, kObject };
  const auto wanted = KeywordOf<Wanted>(call, 1, {"VALUE", "SCALAR", "ARRAY", "OBJECT"});
  return RowByRowWithNulls(
      [wanted, document = JsonDocument()](const ArgumentRow& in, ColumnBuilder& out) mutable {
        const auto root = [&] {
          const Kind kind = document.kind(JsonDocument::kRoot);
          return kind == Kind::kObject  ? Wanted::kObject
                 : kind == Kind::kArray ? Wanted::kArray
                                        : Wanted::kScalar;
        };
        out.Add<bool>(document.Parse(in.Text(0)) && (wanted == Wanted::kAny || wanted == root()));
        return Fault::kNone;
      });
}

}  // namespace

void AddJsonQueries(Registry& registry) {
  const Type boolean(TypeId::kBoolean);
  registry.Add({"IS JSON", "string IS [NOT] JSON [VALUE | SCALAR | ARRAY | OBJECT]",
                "Whether it starts with such a JSON value. Never NULL.",
                Signature({Text, Text}, boolean.NotNull()), IsJsonKernel});
  registry.Add({"JSON_EXISTS", "JSON_EXISTS(json, path [FALSE | TRUE | UNKNOWN | ERROR ON ERROR])",
                "Whether the path leads to a value other than null.",
                Signature({Text, Text, Text}, boolean), LookupKernel<Exists>});
  registry.Add({"JSON_VALUE",
                "JSON_VALUE(json, path [RETURNING string, number or BOOLEAN] "
                "[NULL | ERROR | DEFAULT value ON EMPTY] [... ON ERROR])",
                "The scalar at the path.", ScalarValue::Rule, LookupKernel<ScalarValue>});
  registry.Add({"JSON_QUERY",
                "JSON_QUERY(json, path [RETURNING STRING | ARRAY<STRING>] "
                "[WITHOUT | WITH CONDITIONAL | WITH UNCONDITIONAL WRAPPER] "
                "[NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT ON EMPTY] [... ON ERROR])",
                "The array or object at the path. A conditional wrapper puts anything but an array "
                "into one.",
                Query::Rule, LookupKernel<Query>});
}

}  // namespace weir::expr
