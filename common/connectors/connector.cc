#include "common/connectors/connector.h"

#include "common/base/settings.h"
#include "common/connectors/blackhole/blackhole.h"
#include "common/connectors/datagen/datagen.h"
#include "common/connectors/filesystem/filesystem.h"
#include "common/connectors/print/print.h"
#include "common/data/key_group.h"

namespace weir {
namespace {

struct Registration {
  std::string_view name;
  std::unique_ptr<Source> (*make_source)(const Schema& columns, TableOptions& options) = nullptr;
  std::unique_ptr<Sink> (*make_sink)(const Schema& columns, TableOptions& options) = nullptr;
  std::string_view path_option;
};

constexpr Registration kConnectors[] = {
    {.name = "blackhole", .make_sink = MakeBlackholeSink},
    {.name = "datagen", .make_source = MakeDatagenSource},
    {.name = "filesystem",
     .make_source = MakeFileSource,
     .make_sink = MakeFileSink,
     .path_option = kFilePathOption},
    {.name = "print", .make_sink = MakePrintSink},
};

constexpr char kConnectorOption[] = "connector";
constexpr char kScanParallelism[] = "scan.parallelism";
constexpr char kSinkParallelism[] = "sink.parallelism";

std::optional<uint32_t> ReadParallelism(TableOptions& options, const std::string& key) {
  return options.Integer(key, {1, kMostKeyGroups});
}

// Also reads the options that every table has.
const Registration& ReadConnector(TableOptions& options) {
  ReadParallelism(options, kScanParallelism);
  ReadParallelism(options, kSinkParallelism);
  return options.Pick(
      kConnectorOption, kConnectors,
      {"dynamodb", "elasticsearch-7", "faker", "firehose", "hbase-2.2", "hive", "jdbc", "kafka",
       "kinesis", "mongodb", "opensearch", "socket", "upsert-kafka"});
}

OptionError WrongDirection(const TableSpec& table, const Registration& connector,
                           std::string_view possible) {
  return {kConnectorOption, Invalid("table '{}' has the connector '{}', which can only be {}",
                                    table.name, connector.name, possible)};
}

}  // namespace

std::unique_ptr<Source> MakeSource(const TableSpec& table) {
  TableOptions options(table.options);
  const Registration& connector = ReadConnector(options);
  if (connector.make_source == nullptr) throw WrongDirection(table, connector, "written to");
  auto source = connector.make_source(table.columns, options);
  options.RefuseUnknown();
  return source;
}

std::unique_ptr<Sink> MakeSink(const TableSpec& table) {
  TableOptions options(table.options);
  const Registration& connector = ReadConnector(options);
  if (connector.make_sink == nullptr) throw WrongDirection(table, connector, "read");
  auto sink = connector.make_sink(table.columns, options);
  options.RefuseUnknown();
  return sink;
}

std::optional<uint32_t> ScanParallelism(const TableSpec& table) {
  TableOptions options(table.options);
  return ReadParallelism(options, kScanParallelism);
}

std::optional<uint32_t> SinkParallelism(const TableSpec& table) {
  TableOptions options(table.options);
  return ReadParallelism(options, kSinkParallelism);
}

void ResolvePaths(TableSpec& table, const std::filesystem::path& working_directory) {
  TableOptions options(table.options);
  for (const Registration& connector : kConnectors) {
    if (options.Text(kConnectorOption) != connector.name || connector.path_option.empty()) continue;
    const auto path = table.options.find(std::string(connector.path_option));
    if (path == table.options.end() || path->second.empty()) continue;
    try {
      path->second = ResolvePath(path->second, working_directory).string();
    } catch (const Error& error) {
      throw OptionError(path->first, error);
    }
  }
}

}  // namespace weir
