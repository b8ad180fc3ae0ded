#include "common/connectors/blackhole/blackhole.h"

namespace weir {
namespace {

class BlackholeWriter final : public SinkWriter {
 public:
  void Write(const Batch& /*batch*/) override {}
};

class BlackholeSink final : public Sink {
 public:
  bool AcceptsUpdates() const override { return true; }
  bool Commits() const override { return false; }
  std::unique_ptr<SinkWriter> Open(const WriterContext& /*context*/) const override {
    return std::make_unique<BlackholeWriter>();
  }
};

}  // namespace

std::unique_ptr<Sink> MakeBlackholeSink(const Schema& /*columns*/, TableOptions& /*options*/) {
  return std::make_unique<BlackholeSink>();
}

}  // namespace weir
