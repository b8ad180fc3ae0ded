// Any script is parsed, or refused as the user's mistake.

#include "common/base/error.h"
#include "jobmanager/sql/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const weir::sql::Script script{"fuzz.sql", std::string(data, data + size)};
  try {
    weir::sql::Parser parser(script);
    while (parser.Next()) continue;
  } catch (const weir::Error& error) {
    if (error.code() == weir::ErrorCode::kInternal) throw;
  }
  return 0;
}
