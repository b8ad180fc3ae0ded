#include "common/windows/window.h"

#include <numeric>

#include "common/base/error.h"
#include "proto/plan.pb.h"

namespace weir {
namespace {

// Keeps window bounds far from overflow, also in microseconds.
constexpr std::chrono::years kLongest(10'000);

}  // namespace

Windows::Windows(Kind kind, Duration step, Duration size, Duration offset)
    : kind_(kind), step_(step), size_(size), offset_(offset) {
  const char* step_name = kind == Kind::kHop ? "slide" : "step";
  if (size <= Duration::zero()) throw Invalid("a window's size must be a positive interval");
  if (step <= Duration::zero())
    throw Invalid("a window's {} must be a positive interval", step_name);
  if (size > kLongest || step > kLongest || offset > kLongest || offset < -kLongest) {
    throw Invalid("a window's intervals are limited to {} years", kLongest.count());
  }
  if (kind == Kind::kCumulate && size % step != Duration::zero()) {
    throw Invalid("the size of CUMULATE ({} ms) must be an integral multiple of its step ({} ms)",
                  size.count(), step.count());
  }
  if (size / step > kMaxWindowsPerRow) {
    throw Invalid("each row would be in {} windows, and the limit is {}; use a longer {}",
                  size / step, kMaxWindowsPerRow, step_name);
  }
  slice_ = Duration(std::gcd(step.count(), size.count()));
}

Windows Windows::Tumble(Duration size, Duration offset) {
  return {Kind::kTumble, size, size, offset};
}

Windows Windows::Hop(Duration slide, Duration size, Duration offset) {
  return {Kind::kHop, slide, size, offset};
}

Windows Windows::Cumulate(Duration step, Duration size, Duration offset) {
  return {Kind::kCumulate, step, size, offset};
}

Windows Windows::FromProto(const proto::Window& window) {
  const Duration step(window.step_ms());
  const Duration size(window.size_ms());
  const Duration offset(window.offset_ms());
  switch (window.kind()) {
    case proto::Window::TUMBLE:
      return Tumble(size, offset);
    case proto::Window::HOP:
      return Hop(step, size, offset);
    case proto::Window::CUMULATE:
      return Cumulate(step, size, offset);
    default:
      throw Invalid("unknown kind of window {}", static_cast<int>(window.kind()));
  }
}

}  // namespace weir
