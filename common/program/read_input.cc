#include "common/program/read_input.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "common/base/error.h"

namespace weir {

std::string ReadInput(const std::string& name, size_t max_bytes) {
  const auto failure = [&name] {
    return Invalid("cannot read '{}': {}", name, std::generic_category().message(errno));
  };
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      name == "-" ? stdin : std::fopen(name.c_str(), "rb"));
  if (!file) throw failure();

  std::string text;
  std::array<char, 1 << 16> buffer;
  while (std::feof(file.get()) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw failure();
    if (text.size() > max_bytes) {
      throw Invalid("'{}' is larger than the limit of {} MiB", name, max_bytes >> 20);
    }
  }
  return text;
}

}  // namespace weir
