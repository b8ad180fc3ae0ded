#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace weir {

enum class ErrorCode : uint8_t {
  kInternal,        // A bug in Weir.
  kInvalid,         // Bad SQL, settings or data. It would recur, so nothing is retried.
  kNotImplemented,  // Valid in Flink, but missing here.
  kUnavailable,     // A disk, peer or outside system failed. A retry may work.
  kCancelled,       // The work was told to end.
};

// The one exception that Weir throws. Its message is written for the user. It is caught where a
// statement, a task, a call or a program ends, and never steers the handling of a single row.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  // Keeps an Error as it is, and classifies any other exception.
  static Error From(const std::exception& exception);

  ErrorCode code() const { return code_; }

  // The same error, with "<place>: " before its message.
  Error In(std::string_view place) const;

 private:
  ErrorCode code_;
};

template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorCode::kInvalid, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error Unavailable(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorCode::kUnavailable, fmt::format(format, std::forward<Args>(args)...)};
}

// "<feature> is not implemented".
template <typename... Args>
Error NotImplemented(fmt::format_string<Args...> feature, Args&&... args) {
  return {ErrorCode::kNotImplemented,
          fmt::format(feature, std::forward<Args>(args)...) + " is not implemented"};
}

inline Error Cancelled() { return {ErrorCode::kCancelled, "cancelled"}; }

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace weir

// States an invariant of Weir's own. Bad input never trips one.
#define WEIR_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::weir::FailCheck(#condition, __FILE__, __LINE__))
