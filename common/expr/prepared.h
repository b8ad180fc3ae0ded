#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/expr/function.h"

namespace weir::expr {

// What a string argument, such as a pattern, compiles to. A constant is compiled once, and other
// values are remembered while there are few. T's constructor takes the text, and throws if it is
// invalid.
template <typename T>
class Prepared {
 public:
  // Throws about a constant, which makes that an error when planning.
  explicit Prepared(const Expr& argument) {
    if (const auto* text = ConstantOf<StringRef>(argument)) {
      constant_ = std::make_unique<T>(text->view());
    }
  }

  bool is_constant() const { return constant_ != nullptr; }

  // Null if `text` is invalid. The result lasts until the next call.
  T* Get(std::string_view text) { return constant_ ? constant_.get() : Find(text); }

 private:
  static constexpr size_t kMostRemembered = 64;

  T* Find(std::string_view text) {
    if (const auto found = seen_.find(text); found != seen_.end()) return found->second.get();
    if (seen_.size() == kMostRemembered) seen_.clear();
    std::unique_ptr<T>& compiled = seen_[std::string(text)];
    try {
      compiled = std::make_unique<T>(text);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalid) throw;
    }
    return compiled.get();
  }

  std::unique_ptr<T> constant_;
  std::map<std::string, std::unique_ptr<T>, std::less<>> seen_;
};

}  // namespace weir::expr
