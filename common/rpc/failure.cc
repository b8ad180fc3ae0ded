#include "common/rpc/failure.h"

#include <utf8proc.h>

namespace weir {

static_assert(static_cast<int>(ErrorCode::kCancelled) == proto::Failure::Code_MAX);

std::string AsUtf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                       static_cast<utf8proc_ssize_t>(bytes.size()), &code_point);
    text += size > 0 ? bytes.substr(0, size) : "\uFFFD";
    bytes.remove_prefix(size > 0 ? size : 1);
  }
  return text;
}

proto::Failure ToFailure(const Error& error) {
  proto::Failure failure;
  failure.set_code(static_cast<proto::Failure::Code>(error.code()));
  failure.set_message(AsUtf8(error.what()));
  return failure;
}

Error FromFailure(const proto::Failure& failure) {
  const bool known = proto::Failure::Code_IsValid(failure.code());
  return {known ? static_cast<ErrorCode>(failure.code()) : ErrorCode::kInternal, failure.message()};
}

}  // namespace weir
