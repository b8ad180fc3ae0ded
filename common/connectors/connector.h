#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/error.h"
#include "common/base/time.h"
#include "common/data/batch.h"
#include "common/formats/table_options.h"

namespace weir {

// A table as its connector sees it.
struct TableSpec {
  std::string name;
  Schema columns;  // The stored ones, without computed columns.
  std::map<std::string, std::string> options;
};

// Reads one split from a position on. Confined to one thread.
class SplitReader {
 public:
  struct NotBefore {
    Instant time;
  };
  struct End {};
  using Result = std::variant<Batch, NotBefore, End>;

  virtual ~SplitReader() = default;
  // Never waits for rows. A batch has at least one, and more than `max_rows` only to end a record
  // that holds several.
  virtual Result Read(size_t max_rows) = 0;
  // The split that holds the rows not yet returned.
  virtual std::string Remainder() const = 0;
  // Gives back files and buffers until the next Read, since a subtask may have very many splits.
  virtual void Suspend() {}
};

// Thread-safe, and outlives its readers.
class Source {
 public:
  virtual ~Source() = default;
  // Whether every split ends.
  virtual bool IsBounded() const = 0;
  // Whether reading a split again gives the same rows.
  virtual bool IsRepeatable() const = 0;
  // Whether its batches are a changelog. An update's -U and +U are then neighbours in one batch.
  virtual bool GivesUpdates() const { return false; }
  // Called once in a job's life. A split is opaque, is stored in savepoints, and holds no secret.
  virtual std::vector<std::string> ListSplits(uint32_t parallelism) const = 0;
  // `read` is a subset of the table's columns and of their fields, as in proto::Scan.
  virtual std::unique_ptr<SplitReader> Open(std::string_view split, const Schema& read,
                                            const Clock& clock) const = 0;
  // For people: a file's path and position, say. Touches no outside system.
  virtual std::string Describe(std::string_view split) const = 0;
};

// Together, the first five name a writer that has never existed before.
struct WriterContext {
  std::string job_id;
  uint64_t epoch = 0;
  uint32_t node = 0;
  uint32_t subtask = 0;
  uint32_t parallelism = 1;
  std::function<void(std::string)> notify;       // Tells the job's user.
  const std::atomic<bool>* cancelled = nullptr;  // A writer that waits throws once it is set.
};

// Confined to one thread. Destroying it discards what was written since the last PrepareCommit,
// and nothing else.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;
  virtual void Write(const Batch& batch) = 0;
  // No more rows are at hand: show what may be shown.
  virtual void Flush() {}
  // Makes the rows so far durable but not visible. The results are stored in the checkpoint.
  virtual std::vector<std::string> PrepareCommit() { return {}; }
  // Idempotent, and takes what any writer of this table prepared.
  virtual void Commit(std::string_view /*prepared*/) {}
  // Every subtask has committed what it restored, so what older epochs of the job left is garbage.
  virtual void DiscardAbandoned() {}
};

// Thread-safe, and outlives its writers.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual bool AcceptsUpdates() const = 0;
  // Whether rows become visible only when a checkpoint completes.
  virtual bool Commits() const = 0;
  virtual std::unique_ptr<SinkWriter> Open(const WriterContext& context) const = 0;
};

// These check the options and column types, and touch no outside system. They throw OptionError
// where one option is at fault.
std::unique_ptr<Source> MakeSource(const TableSpec& table);
std::unique_ptr<Sink> MakeSink(const TableSpec& table);

// `scan.parallelism` and `sink.parallelism`, once MakeSource or MakeSink has accepted the table.
std::optional<uint32_t> ScanParallelism(const TableSpec& table);
std::optional<uint32_t> SinkParallelism(const TableSpec& table);

// Makes the options that are paths absolute.
void ResolvePaths(TableSpec& table, const std::filesystem::path& working_directory);

}  // namespace weir
