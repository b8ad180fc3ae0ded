#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "common/expr/function.h"

namespace weir::expr {

// The words of a clause such as NULL ON EMPTY arrive as a literal. Returns the index in `choices`
// of that in argument number `argument`, as an enumerator in the same order.
template <typename Choice>
Choice KeywordOf(const Expr& call, size_t argument,
                 std::initializer_list<std::string_view> choices) {
  const StringRef* word = ConstantOf<StringRef>(*call.arguments[argument]);
  const auto* found = word != nullptr ? std::ranges::find(choices, word->view()) : choices.end();
  if (found == choices.end()) throw Invalid("expected {}", call.overload->usage);
  return static_cast<Choice>(found - choices.begin());
}

}  // namespace weir::expr
