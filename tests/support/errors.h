#pragma once

#include <string>

#include "common/base/error.h"

namespace weir::testing {

// The message of the Error that `action` throws.
template <typename Action>
std::string ErrorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace weir::testing
