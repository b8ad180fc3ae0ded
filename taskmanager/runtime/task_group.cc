#include "taskmanager/runtime/task_group.h"

#include <pthread.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "common/data/type_proto.h"
#include "common/user_code/plan_libraries.h"
#include "common/user_code/stream_nodes.h"

namespace weir {
namespace {

Environment MakeEnvironment(proto::Attempt attempt, proto::Deploy deploy, Resources resources,
                            std::stop_token stop) {
  Settings settings = Settings::From(deploy.plan().settings());
  return {std::move(attempt), std::move(deploy), std::move(settings), std::move(resources),
          std::move(stop)};
}

std::optional<std::vector<uint32_t>> RoutingKeys(const proto::Input& input,
                                                 const proto::Node& producer) {
  if (input.distribution() == proto::Input::HASH) {
    return std::vector<uint32_t>(input.keys().begin(), input.keys().end());
  }
  if (!producer.updates() || input.late_rows()) return std::nullopt;
  // A retraction must follow the row that it retracts, so all columns choose the way.
  std::vector<uint32_t> columns(producer.output_size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

void NameThisThread(const proto::TaskId& task) {
  constexpr size_t kLongestName = 15;
  const std::string name = fmt::format("task {}.{}", task.vertex(), task.subtask());
  pthread_setname_np(pthread_self(), name.substr(0, kLongestName).c_str());
}

}  // namespace

TaskGroup::TaskGroup(proto::Attempt attempt, proto::Deploy deploy, std::string worker_id,
                     ExchangeServer& server, Resources resources)
    : libraries_(user_code::HoldLibraries(deploy.plan())),
      worker_id_(std::move(worker_id)),
      environment_(MakeEnvironment(std::move(attempt), std::move(deploy), std::move(resources),
                                   stop_.get_token())),
      exchange_(server, environment_.attempt, worker_id_, stop_,
                [this](const Error& error) { environment_.ReportFailure(error); }) {
  const proto::Deploy& graph = environment_.deploy;
  std::map<uint32_t, uint32_t> vertex_of_node;
  for (int vertex = 0; vertex < graph.vertices_size(); ++vertex) {
    const proto::Vertex& chain = graph.vertices(vertex);
    WEIR_CHECK(static_cast<int>(chain.parallelism()) <= graph.slots_size());
    for (const uint32_t node : chain.nodes()) vertex_of_node[node] = vertex;
    for (uint32_t subtask = 0; subtask < chain.parallelism(); ++subtask) {
      if (IsHere(subtask)) tasks_.try_emplace({vertex, subtask}, environment_, vertex, subtask);
    }
  }
  // What each subtask of each vertex hears. Producers come before consumers.
  std::vector<std::vector<Origins>> heard;
  size_t origins = 0;
  for (int vertex = 0; vertex < graph.vertices_size(); ++vertex) {
    heard.emplace_back(graph.vertices(vertex).parallelism());
    const proto::Node& head = graph.plan().nodes(graph.vertices(vertex).nodes(0));
    for (int input = 0; input < head.inputs_size(); ++input) {
      Connect(vertex_of_node.at(head.inputs(input).node()), vertex, input, heard);
    }
    if (head.inputs_size() > 0 && !AssignsWatermarks(head)) continue;
    for (uint32_t subtask = 0; subtask < heard[vertex].size(); ++subtask) {
      heard[vertex][subtask] = Origins::Only(origins++);
      if (IsHere(subtask)) tasks_.at({vertex, subtask}).SetOrigin(heard[vertex][subtask]);
    }
  }
}

TaskGroup::~TaskGroup() { Cancel(); }

bool TaskGroup::IsHere(uint32_t subtask) const {
  return environment_.deploy.slots(subtask).worker_id() == worker_id_;
}

bool TaskGroup::IsPairwise(uint32_t from_vertex, uint32_t to_vertex, uint32_t input) const {
  const proto::Deploy& graph = environment_.deploy;
  const proto::Vertex& to = graph.vertices(to_vertex);
  return graph.plan().nodes(to.nodes(0)).inputs(input).distribution() == proto::Input::FORWARD &&
         graph.vertices(from_vertex).parallelism() == to.parallelism();
}

// Adds each channel of one input that has an end here, and passes on what its producers hear.
void TaskGroup::Connect(uint32_t from_vertex, uint32_t to_vertex, uint32_t input,
                        std::vector<std::vector<Origins>>& heard) {
  const proto::Deploy& graph = environment_.deploy;
  const uint32_t node = graph.vertices(to_vertex).nodes(0);
  const proto::Input& edge = graph.plan().nodes(node).inputs(input);
  const proto::Node& source = graph.plan().nodes(edge.node());
  const auto schema = std::make_shared<const Schema>(
      edge.late_rows() ? Schema{{"line", Type::String()}} : FromProto(source.output()));
  const uint32_t producers = graph.vertices(from_vertex).parallelism();
  const uint32_t consumers = graph.vertices(to_vertex).parallelism();
  const bool pairwise = IsPairwise(from_vertex, to_vertex, input);
  const uint64_t window = CreditWindow(pairwise ? 1 : producers);

  for (uint32_t producer = 0; producer < producers; ++producer) {
    OutputEdge output{.node = edge.node(),
                      .late_rows = edge.late_rows(),
                      .consumer = node,
                      .input = input,
                      .keys = RoutingKeys(edge, source)};
    for (uint32_t consumer = 0; consumer < consumers; ++consumer) {
      if (pairwise && consumer != producer) continue;
      const ChannelId id{node, input, producer, consumer};
      heard[to_vertex][consumer] |= heard[from_vertex][producer];
      Inbox* inbox = nullptr;
      if (IsHere(consumer)) {
        Task& task = tasks_.at({to_vertex, consumer});
        task.AddHeard(heard[from_vertex][producer]);
        inbox = &task.inbox();
      }
      if (IsHere(producer)) {
        output.channels.push_back(inbox != nullptr
                                      ? &exchange_.AddLocal(id, window, *inbox)
                                      : &exchange_.AddOutgoing(id, window, graph.slots(consumer)));
      } else if (inbox != nullptr) {
        exchange_.AddIncoming(id, window, graph.slots(producer), schema, *inbox);
      }
    }
    if (IsHere(producer)) tasks_.at({from_vertex, producer}).AddOutput(std::move(output));
  }
}

void TaskGroup::Start(std::function<void()> on_exit) {
  WEIR_CHECK(threads_.empty());
  for (auto& [id, task] : tasks_) {
    ++running_;
    try {
      threads_.emplace_back([this, &task = task, on_exit] {
        NameThisThread(task.id());
        task.Run();
        if (--running_ == 0) on_exit();
      });
    } catch (const std::exception& exception) {
      --running_;
      throw Error::From(exception).In("cannot start a task's thread");
    }
  }
}

void TaskGroup::TriggerCheckpoint(const proto::Barrier& barrier) {
  for (auto& [id, task] : tasks_) task.TriggerCheckpoint(barrier);
}

void TaskGroup::CompleteCheckpoint(uint64_t id) {
  for (auto& [task_id, task] : tasks_) task.CompleteCheckpoint(id);
}

void TaskGroup::AbortCheckpoint(uint64_t id) {
  for (auto& [task_id, task] : tasks_) task.AbortCheckpoint(id);
}

void TaskGroup::EndSources(const proto::EndSources& scans) {
  for (auto& [id, task] : tasks_) {
    const uint32_t head = environment_.deploy.vertices(task.id().vertex()).nodes(0);
    if (std::ranges::count(scans.nodes(), head) > 0) task.EndSource();
  }
}

void TaskGroup::AppendMetrics(MetricsList& list) const {
  for (const auto& [id, task] : tasks_) task.AppendMetrics(list);
}

}  // namespace weir
