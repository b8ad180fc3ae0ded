#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/expr/function.h"
#include "common/expr/vectorize.h"

// What the functions that give strings have in common.
namespace weir::expr {

// VARCHAR(length), within the lengths that there are.
inline Type VarcharOf(int64_t length) {
  return Type::Varchar(static_cast<int>(std::clamp<int64_t>(length, 1, Type::kMaxLength)));
}

// The rule of a function that gives a part of its argument number `source`.
inline Function::TypeRule PartOf(size_t source, std::vector<Parameter> parameters,
                                 size_t optional = 0) {
  return [source, takes = Signature(std::move(parameters), Type(), optional)](
             Arguments& arguments) -> std::optional<Type> {
    if (!takes(arguments)) return std::nullopt;
    return VarcharOf(arguments[source]->type.precision());
  };
}

inline Fault TooLongIf(bool condition) { return condition ? Fault::kTooLong : Fault::kNone; }

namespace internal {

template <auto kAppend, bool kGivesNull, typename... Arguments>
auto AsAppendingLambda(Fault (*)(std::string&, Arguments...)) {
  using Value = std::conditional_t<kGivesNull, std::optional<std::string_view>, std::string_view>;
  return [out = std::string()](Arguments... arguments) mutable -> Checked<Value> {
    out.clear();
    Fault fault = kAppend(out, arguments...);
    if (fault == Fault::kNone) fault = TooLongIf(out.size() > kMaxResultBytes);
    return {fault == Fault::kNone ? std::string_view(out) : "", fault};
  };
}

}  // namespace internal

// What a function may give instead of a string.
enum class Or : uint8_t {
  // Only kTooLong, and only for arguments of megabytes: no reason to keep it behind a filter.
  kNothing,
  kError,
  kNull,  // Or an error.
};

// The kernel factory of `Fault Append(std::string& out, arguments...)`, which builds one row's
// string in memory that is reused. The arguments are as for Vectorize.
template <auto kAppend, Or kOtherwise = Or::kNothing>
KernelPtr Builds(const Expr&) {
  return Vectorize(internal::AsAppendingLambda<kAppend, kOtherwise == Or::kNull>(kAppend),
                   kOtherwise != Or::kNothing);
}

}  // namespace weir::expr
