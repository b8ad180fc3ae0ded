#pragma once

#include <string>
#include <string_view>

#include "common/base/error.h"
#include "proto/status.pb.h"

namespace weir {

// Replaces what is not UTF-8. A message may name a file, whose name is any bytes, and Protocol
// Buffers refuses to parse a string field that holds such bytes.
std::string AsUtf8(std::string_view bytes);

// An Error on the wire. Code and message survive the round trip.
proto::Failure ToFailure(const Error& error);
Error FromFailure(const proto::Failure& failure);

}  // namespace weir
