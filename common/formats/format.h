#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/data/batch.h"
#include "common/formats/table_options.h"

namespace weir {

// A stretch of a stream of records. Decoded strings point into it and keep it alive.
struct Block {
  // This many line feeds follow `bytes`, so that a scan stops there without a bounds check, and may
  // load whole vectors.
  static constexpr size_t kPadding = 64;

  // Of the bytes that `fill` writes and counts, at most `capacity`.
  static Block Make(size_t capacity, const std::function<size_t(std::span<char>)>& fill);

  std::shared_ptr<const void> buffer;
  std::string_view bytes;  // Those not yet decoded.
  uint64_t line = 1;       // Of the first of them.
  bool last = false;       // Whether the stream ends with them.
};

// Turns records into rows. Confined to one thread. When it throws for a bad record, the block's
// `line` is that record's, and the message names neither stream nor line.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Consumes what comes before the first record, such as a header. Whoever resumes in the middle of
  // a stream passes its beginning here first. Returns false, having consumed nothing, to ask for a
  // longer block.
  virtual bool Start(Block& /*block*/) { return true; }

  // Consumes whole records until they have given `max_rows` rows. The batch is empty if none is
  // left in the block, which is then empty too if it is the last.
  virtual Batch Decode(Block& block, size_t max_rows) = 0;
};

// Turns rows into the records of one stream. Confined to one thread.
class Encoder {
 public:
  virtual ~Encoder() = default;
  // Appends a record and a line feed for each row.
  virtual void Encode(const Batch& batch, std::string& out) = 0;
};

// A format with a table's options and columns. Thread-safe, and outlives what it makes.
class Format {
 public:
  virtual ~Format() = default;
  virtual std::string_view FileExtension() const = 0;
  // Whether its records are a changelog, in which every update has its -U right before its +U.
  virtual bool HoldsUpdates() const { return false; }
  // Refuses the options that are for reading only.
  virtual void CheckWritable(const TableOptions& /*options*/) const {}
  // `read` is a subset of the columns and of their fields. The others need only be well-formed.
  virtual std::unique_ptr<Decoder> MakeDecoder(const Schema& read) const = 0;
  virtual std::unique_ptr<Encoder> MakeEncoder() const = 0;
};

// The format that the option 'format' names. Reads its options, and checks the column types.
std::unique_ptr<Format> MakeFormat(const Schema& columns, TableOptions& options);

}  // namespace weir
