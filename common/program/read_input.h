#pragma once

#include <cstddef>
#include <string>

namespace weir {

// Reads a file that the command line names to its end. It may be a pipe, and "-" is standard input.
// Throws if it holds more than `max_bytes`.
std::string ReadInput(const std::string& name, size_t max_bytes);

}  // namespace weir
