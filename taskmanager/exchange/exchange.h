#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "common/base/error.h"
#include "common/rpc/network.h"
#include "taskmanager/exchange/channel_writer.h"
#include "taskmanager/exchange/frame.h"
#include "taskmanager/exchange/inbox.h"

namespace weir {

// Accepts the streams of other task managers, for all attempts of this one. Thread-safe.
class ExchangeServer {
 public:
  // Throws if the address cannot be bound. `network` must outlive it.
  ExchangeServer(Network& network, const std::string& host, int port, const std::string& token);
  ~ExchangeServer();

  int port() const;

 private:
  friend class Exchange;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// The channels of one attempt that begin or end in this task manager. Within the process a batch
// moves by pointer. All channels to one other task manager share a stream, which opens on first
// use. Threading: add every channel before any peer sends, and before any task runs.
class Exchange {
 public:
  using Peer = proto::Deploy::Slot;
  // Hears, on any thread, that a stream broke or carried a malformed frame before the stop.
  using OnFailure = std::function<void(const Error&)>;

  // `server` and all inboxes must outlive it. A stop ends all its streams at once.
  Exchange(ExchangeServer& server, const proto::Attempt& attempt, const std::string& worker_id,
           std::stop_source stop, OnFailure on_failure);
  // Requests the stop. Requires that no task uses a channel any more.
  ~Exchange();

  // Both ends of a channel must name the same `window`.
  ChannelWriter& AddLocal(ChannelId id, uint64_t window, Inbox& inbox);
  ChannelWriter& AddOutgoing(ChannelId id, uint64_t window, const Peer& consumer);
  void AddIncoming(ChannelId id, uint64_t window, const Peer& producer,
                   std::shared_ptr<const Schema> schema, Inbox& inbox);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir
