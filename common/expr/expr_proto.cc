#include "common/expr/expr_proto.h"

#include <absl/strings/escaping.h>

#include <unordered_map>

#include "common/data/type_proto.h"
#include "common/data/value_text.h"
#include "common/expr/coercion.h"

namespace weir {
namespace {

constexpr const char* kLet = "LET";
constexpr int kMostLevelsWritten = 24;
constexpr int kMostLevelsRead = 100;

class Writer {
 public:
  proto::Expr WriteWhole(const Expr& expr) {
    CountUses(expr);
    proto::Expr body = Write(expr, 1);
    if (let_.arguments().empty()) return body;
    let_.set_function(kLet);
    *let_.mutable_type() = body.type();
    *let_.add_arguments() = std::move(body);
    return std::move(let_);
  }

 private:
  void CountUses(const Expr& expr) {
    if (++uses_[&expr] > 1) return;
    for (const ExprPtr& argument : expr.arguments) CountUses(*argument);
  }

  proto::Expr Write(const Expr& expr, int level) {
    proto::Expr message;
    *message.mutable_type() = ToProto(expr.type);
    if (expr.kind == Expr::Kind::kColumn) message.set_column(expr.index);
    if (expr.kind == Expr::Kind::kField) message.set_field(expr.index);
    if (expr.kind == Expr::Kind::kCall) message.set_function(expr.function);
    if (expr.kind == Expr::Kind::kLiteral) WriteLiteral(expr, message);
    for (const ExprPtr& argument : expr.arguments) {
      const bool shared = (argument->kind == Expr::Kind::kCall || !argument->deterministic) &&
                          uses_[argument.get()] > 1;
      const bool apart = shared || (level >= kMostLevelsWritten && argument->depth > 1);
      *message.add_arguments() = apart ? WritePart(*argument) : Write(*argument, level + 1);
    }
    return message;
  }

  // Returns the reference to it.
  proto::Expr WritePart(const Expr& expr) {
    if (!parts_.contains(&expr)) {
      proto::Expr part = Write(expr, 1);
      parts_[&expr] = let_.arguments_size();
      *let_.add_arguments() = std::move(part);
    }
    proto::Expr reference;
    reference.set_field(parts_[&expr]);
    return reference;
  }

  static void WriteLiteral(const Expr& literal, proto::Expr& message) {
    if (literal.value->IsNull(0)) return message.set_null(true);
    std::string text;
    AppendText(*literal.value, 0, text);
    message.set_literal(literal.type.IsBinary() ? absl::Base64Escape(text) : text);
  }

  std::unordered_map<const Expr*, size_t> uses_;
  std::unordered_map<const Expr*, uint32_t> parts_;
  proto::Expr let_;
};

class Reader {
 public:
  explicit Reader(const Schema& input) : input_(input) {}

  ExprPtr ReadWhole(const proto::Expr& message) {
    if (message.function() != kLet || message.arguments().empty()) return Read(message, 1);
    for (const proto::Expr& part : message.arguments()) parts_.push_back(Read(part, 1));
    return Check(parts_.back(), message);
  }

 private:
  ExprPtr Read(const proto::Expr& message, int level) {
    if (level > kMostLevelsRead) {
      throw Invalid("an expression in a plan is nested more than {} levels deep", kMostLevelsRead);
    }
    std::vector<ExprPtr> arguments;
    for (const proto::Expr& argument : message.arguments()) {
      arguments.push_back(Read(argument, level + 1));
    }
    return Check(Build(message, std::move(arguments)), message);
  }

  static ExprPtr Check(ExprPtr expr, const proto::Expr& message) {
    if (!message.has_type()) return expr;
    const Type declared = FromProto(message.type());
    if (!expr::HasSameValues(declared, expr->type)) {
      throw Invalid("an expression of type {} is declared as {}", expr::NameOf(expr->type),
                    expr::NameOf(declared));
    }
    return expr;
  }

  ExprPtr Build(const proto::Expr& message, std::vector<ExprPtr> arguments) const {
    const auto require = [&](size_t count) {
      if (arguments.size() == count) return;
      throw Invalid("an expression has {} arguments instead of {}", arguments.size(), count);
    };
    switch (message.kind_case()) {
      case proto::Expr::kColumn:
        require(0);
        if (message.column() >= input_.size()) {
          throw Invalid("an expression reads column {} of {}", message.column(), input_.size());
        }
        return ColumnRef(message.column(), input_[message.column()].type);
      case proto::Expr::kLiteral:
        require(0);
        return ReadLiteral(message.literal(), FromProto(message.type()));
      case proto::Expr::kNull:
        require(0);
        return NullLiteral(FromProto(message.type()));
      case proto::Expr::kField:
        if (arguments.empty() && message.field() < parts_.size()) return parts_[message.field()];
        require(1);
        return FieldOf(arguments.front(), message.field());
      case proto::Expr::kFunction:
        if (message.function() != "CAST" && message.function() != "TRY_CAST") {
          return Call(message.function(), std::move(arguments));
        }
        require(1);
        return (message.function() == "CAST" ? Cast : TryCast)(arguments.front(),
                                                               FromProto(message.type()));
      case proto::Expr::KIND_NOT_SET:
        break;
    }
    throw Invalid("an expression is empty");
  }

  static ExprPtr ReadLiteral(const std::string& text, const Type& type) {
    std::string bytes;
    const bool binary = type.IsBinary();
    if (binary && !absl::Base64Unescape(text, &bytes))
      throw Invalid("a BYTES literal is not base64");
    // A folded constant keeps the type of what it replaced, which may be nullable.
    return std::make_shared<const Expr>(
        Expr{.type = type, .value = Literal(binary ? bytes : text, type)->value});
  }

  const Schema& input_;
  std::vector<ExprPtr> parts_;
};

}  // namespace

proto::Expr ToProto(const Expr& expr) { return Writer().WriteWhole(expr); }

ExprPtr FromProto(const proto::Expr& expr, const Schema& input) {
  return Reader(input).ReadWhole(expr);
}

}  // namespace weir
