// Debian's gRPC and RocksDB are not instrumented, so ThreadSanitizer cannot see them synchronize.
// This file, which only the tsan preset links, stands in front of gRPC's C core and tells it the
// one thing that Weir relies on: an operation starts before it, or its peer's, completes.

#include <dlfcn.h>
#include <grpc/grpc.h>

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

#define WEIR_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

char network;

grpc_event Completed(grpc_event event) {
  __tsan_acquire(&network);
  return event;
}

}  // namespace

extern "C" {

const char* __tsan_default_options() { return "ignore_noninstrumented_modules=1:halt_on_error=1"; }

const char* __tsan_default_suppressions() {
  return "called_from_lib:libgrpc.so\n"
         "called_from_lib:libgpr.so\n"
         "called_from_lib:librdkafka.so\n"
         "race:librocksdb.so\n"
         "race:SyncRequestThreadManager::Add*SyncMethod\n"  // A call's record, made within gRPC.
         "race:AddPortToServer\n";  // A token, which gRPC's own threads read and free later.
}

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t count, void* tag,
                                      void* reserved) {
  static const auto real = WEIR_REAL(grpc_call_start_batch);
  __tsan_release(&network);
  return real(call, ops, count, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                      void* reserved) {
  static const auto real = WEIR_REAL(grpc_completion_queue_next);
  __tsan_release(&network);
  return Completed(real(queue, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* queue, void* tag,
                                       gpr_timespec deadline, void* reserved) {
  static const auto real = WEIR_REAL(grpc_completion_queue_pluck);
  return Completed(real(queue, tag, deadline, reserved));
}
}
