// Runs a script like `weir sql --output json`, and disturbs each of its jobs at exact points.
//
//   weir-disturb SCRIPT TASK_MANAGERS [-Dkey=value]... [ROUND]...
//
// A round is a list of steps that spaces divide. Sources read only in `read`, and after the last
// round. Once a checkpoint covers all input, the rounds that are left are skipped.
//
//   read=3,1     The first source task reads 3 batches, the second 1, the third 3, and so on.
//   checkpoint   Takes one, and waits for it.
//   crash        Replaces the task managers. The job restarts from its last checkpoint.
//   resume=P     Like crash, but a new job at parallelism P resumes from that checkpoint.
//   rescale=P    Like `weir rescale`.
//   stop=FOLDER  Like `weir stop`. It must be the last step.
//
// The last line on standard error counts the restores, as JSON.
#include <filesystem>
#include <string>
#include <vector>

#include "client/printing/printer.h"
#include "common/base/time_zone.h"
#include "common/data/batch_codec.h"
#include "common/data/local_time.h"
#include "common/data/type_proto.h"
#include "common/program/program.h"
#include "common/storage/file_system.h"
#include "jobmanager/session/session.h"
#include "tests/recovery/disturbed_job.h"

namespace weir::test {
namespace {

void PrintRows(const proto::Plan& plan, const std::vector<std::string>& batches) {
  const Schema schema = FromProto(plan.nodes().rbegin()->output());
  TimeZone zone = TimeZone::Of(Settings::From(plan.settings()));
  for (const std::string& batch : batches) {
    fmt::print("{}",
               Render(OutputFormat::kJson, schema, OnWallClock(DecodeBatch(batch, schema), zone)));
  }
}

int Run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2) throw Invalid("expected a script and a number of task managers");
  std::vector<std::string> definitions;
  std::vector<std::string> rounds;
  for (const std::string& argument : std::span(arguments).subspan(2)) {
    if (argument.starts_with("-D")) {
      definitions.push_back(argument.substr(2));
    } else {
      rounds.push_back(argument);
    }
  }
  SetUpLogging("off");
  const Settings settings = LoadSettings("", definitions);
  SteppedSources sources;
  TestCluster cluster(settings, std::stoul(arguments[1]), sources);
  Tally tally;
  const auto run = [&](const proto::Plan& plan) {
    DisturbedJob job(plan, cluster, sources, tally);
    for (const std::string& round : rounds) job.Play(round);
    return job.Finish();
  };

  Session session(settings, std::filesystem::current_path());
  session.Load(arguments[0], ReadFile(LocalFileSystem(), arguments[0]));
  while (const auto statement = session.Next()) {
    if (statement->has_insert()) run(statement->insert());
    if (statement->has_query()) PrintRows(statement->query(), run(statement->query()));
    if (statement->has_rows()) {
      const Schema schema = FromProto(statement->rows().columns());
      const Batch rows = DecodeBatch(statement->rows().batch(), schema);
      fmt::print("{}", Render(OutputFormat::kJson, schema, rows));
    }
  }
  fmt::print(stderr,
             "{{\"keyed_jobs\": {}, \"restores\": {}, \"with_state\": {}, \"mid_input\": {}}}\n",
             tally.keyed_jobs, tally.restores, tally.with_state, tally.mid_input);
  return 0;
}

}  // namespace
}  // namespace weir::test

int main(int argc, char** argv) {
  return weir::RunProgram([&] { return weir::test::Run({argv + 1, argv + argc}); });
}
