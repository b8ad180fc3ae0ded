// Debian's gRPC and RocksDB are not instrumented, so ThreadSanitizer cannot see them synchronize.
// This file, which only the tsan preset links, stands in front of gRPC's C core and tells it what
// Weir relies on: an operation starts before it, or its peer's, completes; and a processor of
// headers is set before it is used, and used before it is destroyed.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

extern "C" void __tsan_acquire(void* address);
extern "C" void __tsan_release(void* address);

#define WEIR_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

char network;

grpc_event Completed(grpc_event event) {
  __tsan_acquire(&network);
  return event;
}

void Process(void* state, grpc_auth_context* context, const grpc_metadata* headers, size_t count,
             grpc_process_auth_metadata_done_cb done, void* call) {
  __tsan_acquire(state);
  const auto& processor = *static_cast<grpc_auth_metadata_processor*>(state);
  processor.process(processor.state, context, headers, count, done, call);
  __tsan_release(state);
}

void Destroy(void* state) {
  __tsan_acquire(state);
  const auto* processor = static_cast<grpc_auth_metadata_processor*>(state);
  processor->destroy(processor->state);
  delete processor;
}

}  // namespace

extern "C" {

const char* __tsan_default_options() { return "ignore_noninstrumented_modules=1:halt_on_error=1"; }

const char* __tsan_default_suppressions() {
  return "called_from_lib:libgrpc.so\n"
         "called_from_lib:libgpr.so\n"
         "called_from_lib:librdkafka.so\n"
         "race:librocksdb.so\n"
         "race:SyncRequestThreadManager::Add*SyncMethod\n";  // A call's record, made within gRPC.
}

void grpc_server_credentials_set_auth_metadata_processor(grpc_server_credentials* creds,
                                                         grpc_auth_metadata_processor processor) {
  static const auto real = WEIR_REAL(grpc_server_credentials_set_auth_metadata_processor);
  auto* state = new grpc_auth_metadata_processor(processor);
  __tsan_release(state);
  real(creds, {Process, Destroy, state});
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
