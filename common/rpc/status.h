#pragma once

#include <grpcpp/support/status.h>

#include <exception>

#include "common/base/error.h"

namespace weir {

grpc::Status ToStatus(const Error& error);

// Requires a status other than OK. What ToStatus made comes back, cut short if long. Of gRPC's own,
// a refused token or an oversized message is kInvalid, and a broken or late call kUnavailable.
Error FromStatus(const grpc::Status& status);

inline void ThrowIfFailed(const grpc::Status& status) {
  if (!status.ok()) throw FromStatus(status);
}

// Runs the body of a handler, and turns an exception into the call's status.
template <typename Body>
grpc::Status StatusOf(Body&& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const std::exception& exception) {
    return ToStatus(Error::From(exception));
  }
}

}  // namespace weir
