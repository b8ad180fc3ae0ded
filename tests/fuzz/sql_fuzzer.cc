// Any script is planned, or refused as the user's mistake.

#include "common/base/error.h"
#include "jobmanager/session/session.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weir::Session session({}, "/jobs");
  try {
    session.Load("fuzz.sql", std::string(data, data + size));
    while (session.Next()) continue;
  } catch (const weir::Error& error) {
    if (error.code() == weir::ErrorCode::kInternal) throw;
  }
  return 0;
}
