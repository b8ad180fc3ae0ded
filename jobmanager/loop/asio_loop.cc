#include "jobmanager/loop/asio_loop.h"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <utility>

namespace weir {
namespace {

namespace asio = boost::asio;

constexpr size_t kBlockingThreads = 4;
// A longer delay would overflow the timer's nanoseconds.
constexpr Duration kLongestDelay = std::chrono::years(100);

class StrandQueue final : public WorkQueue {
 public:
  StrandQueue(asio::thread_pool& blocking, AsioLoop& loop)
      : strand_(blocking.get_executor()), loop_(loop) {}

  void Enqueue(Callback work, Callback then) override {
    asio::post(strand_, [&loop = loop_, work = std::move(work), then = std::move(then)]() mutable {
      work();
      loop.Post(std::move(then));
    });
  }

 private:
  asio::strand<asio::thread_pool::executor_type> strand_;
  AsioLoop& loop_;
};

struct Alarm {
  asio::steady_timer timer;
  Callback callback;
};

}  // namespace

struct AsioLoop::Threads {
  asio::thread_pool loop{1};
  asio::thread_pool blocking{kBlockingThreads};
};

AsioLoop::AsioLoop() : threads_(std::make_unique<Threads>()) {}

AsioLoop::~AsioLoop() {
  for (asio::thread_pool* pool : {&threads_->loop, &threads_->blocking}) {
    pool->stop();
    pool->join();
  }
}

void AsioLoop::Post(Callback callback) { asio::post(threads_->loop, std::move(callback)); }

Pending AsioLoop::After(Duration delay, Callback callback) {
  auto alarm = std::make_shared<Alarm>(Alarm{
      asio::steady_timer(threads_->loop, std::min(delay, kLongestDelay)), std::move(callback)});
  alarm->timer.async_wait([weak = std::weak_ptr(alarm)](const boost::system::error_code&) {
    if (const auto alive = weak.lock()) alive->callback();
  });
  return alarm;
}

std::unique_ptr<WorkQueue> AsioLoop::MakeWorkQueue() {
  return std::make_unique<StrandQueue>(threads_->blocking, *this);
}

}  // namespace weir
