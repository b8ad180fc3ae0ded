#pragma once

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

namespace weir {

// A table as its connector sees it.
struct TableSpec {
  std::string name;
  Schema columns;  // The stored ones, without computed columns.
  std::map<std::string, std::string> options;
};

// A mistake in a table's WITH clause, so that SQL can point at the option.
class OptionError : public Error {
 public:
  OptionError(std::string key, const Error& error) : Error(error), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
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
  // Never waits for rows. A batch has between 1 and `max_rows` of them.
  virtual Result Read(size_t max_rows) = 0;
  // The split that holds the rows not yet returned.
  virtual std::string Remainder() const = 0;
};

// Thread-safe.
class Source {
 public:
  virtual ~Source() = default;
  // Called once in a job's life. A split is opaque, is stored in savepoints, and holds no secret.
  virtual std::vector<std::string> ListSplits(uint32_t parallelism) const = 0;
  // `read` is a subset of the table's columns and of their fields, as in proto::Scan.
  virtual std::unique_ptr<SplitReader> Open(std::string_view split, const Schema& read,
                                            const Clock& clock) const = 0;
  // For people: a file's path and position, say.
  virtual std::string Describe(std::string_view split) const = 0;
};

// Together, the first five name a writer that has never existed before.
struct WriterContext {
  std::string job_id;
  uint64_t epoch = 0;
  uint32_t node = 0;
  uint32_t subtask = 0;
  uint32_t parallelism = 1;
  std::function<void(std::string)> notify;  // Tells the job's user.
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

// Thread-safe.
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
