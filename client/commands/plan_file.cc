#include "client/commands/plan_file.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <filesystem>
#include <memory>

#include "common/base/error.h"
#include "common/program/read_input.h"
#include "common/storage/file_system.h"

namespace weir::client {
namespace {

namespace protobuf = google::protobuf;

constexpr size_t kMaxPlanBytes = size_t{64} << 20;

// With the entries of maps sorted by key.
std::string SerializeInOrder(const proto::Plan& plan) {
  std::string bytes;
  protobuf::io::StringOutputStream stream(&bytes);
  protobuf::io::CodedOutputStream coded(&stream);
  coded.SetSerializationDeterministic(true);
  plan.SerializeToCodedStream(&coded);
  coded.Trim();
  return bytes;
}

std::string ToJson(const proto::Plan& plan) {
  const std::unique_ptr<protobuf::util::TypeResolver> resolver(
      protobuf::util::NewTypeResolverForDescriptorPool("weir",
                                                       protobuf::DescriptorPool::generated_pool()));
  protobuf::util::JsonPrintOptions style;
  style.add_whitespace = true;
  style.preserve_proto_field_names = true;
  std::string json;
  const auto status = protobuf::util::BinaryToJsonString(
      resolver.get(), "weir/" + plan.GetTypeName(), SerializeInOrder(plan), &json, style);
  if (!status.ok()) {
    throw Invalid("the plan cannot be written as JSON: {}", status.message().as_string());
  }
  return json;
}

}  // namespace

void WritePlanFile(const std::string& file, const proto::Plan& plan) {
  // The file is replaced by a rename, which must not hit a link or a device.
  const Path target = std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  if (exists(symlink_status(target)) && !is_regular_file(target)) {
    throw Invalid("cannot write the plan to '{}': it is not a regular file", file);
  }
  WriteFileAtomically(LocalFileSystem(), target, ToJson(plan), Access::kOwnerOnly);
}

proto::Plan ReadPlanFile(const std::string& file) {
  proto::Plan plan;
  const auto status = protobuf::util::JsonStringToMessage(ReadInput(file, kMaxPlanBytes), &plan);
  if (!status.ok()) {
    // Further lines quote the file, which may hold secrets.
    const std::string reason = status.message().as_string();
    throw Invalid("'{}' is not a plan from `weir compile`: {}", file,
                  reason.substr(0, reason.find('\n')));
  }
  return plan;
}

}  // namespace weir::client
