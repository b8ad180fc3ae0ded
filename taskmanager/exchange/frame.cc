#include "taskmanager/exchange/frame.h"

#include <utility>

#include "common/base/error.h"
#include "common/data/batch_codec.h"

namespace weir {
namespace {

using WireElement = proto::Frame::Element;

void Encode(const Rows& rows, WireElement& wire) {
  wire.mutable_rows()->set_batch(EncodeBatch(rows.batch));
  wire.mutable_rows()->set_cost(rows.cost);
}

void Encode(const Progress& progress, WireElement& wire) {
  wire.mutable_progress()->set_watermark_ms(progress.watermark.time_since_epoch().count());
  const std::span<const uint64_t> active = progress.active.words();
  wire.mutable_progress()->mutable_active_origins()->Assign(active.begin(), active.end());
}

void Encode(const proto::Barrier& barrier, WireElement& wire) { *wire.mutable_barrier() = barrier; }

void Encode(EndOfData, WireElement& wire) { wire.mutable_end_of_data(); }

Progress Decode(const proto::Frame::Progress& wire) {
  const auto& active = wire.active_origins();
  return {EventTime(Duration(wire.watermark_ms())),
          Origins({active.data(), static_cast<size_t>(active.size())})};
}

Element Decode(WireElement& wire, const Schema& schema) {
  switch (wire.kind_case()) {
    case WireElement::kRows:
      if (wire.rows().cost() == 0) throw Invalid("a frame holds rows that took no credit");
      return Rows{DecodeBatch(std::move(*wire.mutable_rows()->mutable_batch()), schema),
                  wire.rows().cost()};
    case WireElement::kProgress:
      return Decode(wire.progress());
    case WireElement::kBarrier:
      if (!proto::CheckpointKind_IsValid(wire.barrier().kind())) break;
      return std::move(*wire.mutable_barrier());
    case WireElement::kEndOfData:
      return EndOfData{};
    case WireElement::KIND_NOT_SET:
      break;
  }
  throw Invalid("a frame holds an element of an unknown kind");
}

}  // namespace

proto::ChannelId ToProto(ChannelId id) {
  proto::ChannelId wire;
  wire.set_node(id.node);
  wire.set_input(id.input);
  wire.set_producer(id.producer);
  wire.set_consumer(id.consumer);
  return wire;
}

ChannelId FromProto(const proto::ChannelId& id) {
  return {id.node(), id.input(), id.producer(), id.consumer()};
}

proto::Frame::Part EncodePart(ChannelId id, const Elements& elements) {
  proto::Frame::Part part;
  *part.mutable_channel() = ToProto(id);
  for (const Element& element : elements) {
    std::visit([&](const auto& kind) { Encode(kind, *part.add_elements()); }, element);
  }
  return part;
}

Elements DecodePart(proto::Frame::Part part, const Schema& schema) {
  Elements elements;
  elements.reserve(part.elements_size());
  for (WireElement& wire : *part.mutable_elements()) elements.push_back(Decode(wire, schema));
  return elements;
}

}  // namespace weir
