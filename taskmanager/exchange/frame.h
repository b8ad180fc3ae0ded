#pragma once

#include <compare>
#include <cstdint>

#include "proto/exchange.pb.h"
#include "taskmanager/exchange/element.h"

namespace weir {

// As proto::ChannelId.
struct ChannelId {
  uint32_t node = 0;
  uint32_t input = 0;
  uint32_t producer = 0;
  uint32_t consumer = 0;

  friend auto operator<=>(const ChannelId&, const ChannelId&) = default;
};

proto::ChannelId ToProto(ChannelId id);
ChannelId FromProto(const proto::ChannelId& id);

proto::Frame EncodeFrame(ChannelId id, const Elements& elements);

// Takes the frame's bytes. Throws if it is malformed, or if its rows do not fit `schema`.
Elements DecodeFrame(proto::Frame frame, const Schema& schema);

}  // namespace weir
