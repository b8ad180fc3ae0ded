#include "jobmanager/checkpoints/sealed_file.h"

#include <xxhash.h>

#include <bit>
#include <cstring>
#include <string>

#include "common/base/error.h"

namespace weir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kVersionOffset = 8;
constexpr size_t kSizeOffset = kVersionOffset + sizeof(uint32_t);
constexpr size_t kHeaderSize = kSizeOffset + sizeof(uint64_t);
constexpr size_t kFrameSize = kHeaderSize + sizeof(uint64_t);

template <typename Number>
void Append(Number number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

template <typename Number>
Number NumberAt(std::string_view bytes, size_t offset) {
  Number number;
  std::memcpy(&number, bytes.data() + offset, sizeof(number));
  return number;
}

std::string ReadPrefix(InputFile& file, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.ReadAt(0, bytes));
  return bytes;
}

}  // namespace

void WriteSealed(FileSystem& files, const Path& path, const SealedFormat& format,
                 const google::protobuf::MessageLite& message) {
  WEIR_CHECK(format.magic.size() == kVersionOffset);
  std::string bytes(format.magic);
  Append<uint32_t>(format.version, bytes);
  Append<uint64_t>(message.ByteSizeLong(), bytes);
  if (!message.AppendToString(&bytes)) {
    throw Invalid("cannot write {}: {} is limited to 2 GiB", path.string(), format.noun);
  }
  Append<uint64_t>(XXH3_64bits(bytes.data(), bytes.size()), bytes);
  WriteFileAtomically(files, path, bytes, Access::kOwnerOnly);
}

uint32_t ReadSealed(FileSystem& files, const Path& path, const SealedFormat& format,
                    google::protobuf::MessageLite& message) {
  const std::string name = path.string();
  const auto file = files.Open(path);
  const std::string header = ReadPrefix(*file, kFrameSize);
  if (!format.magic.starts_with(std::string_view(header).substr(0, kVersionOffset))) {
    throw Invalid("{} is not Weir's {}", name, format.noun);
  }
  if (header.size() < kFrameSize) {
    throw Invalid("{} is truncated: it has only {} bytes", name, header.size());
  }
  const auto version = NumberAt<uint32_t>(header, kVersionOffset);
  if (version > format.version) {
    throw Invalid("{} has format version {}, but this Weir reads only up to {}; use a newer one",
                  name, version, format.version);
  }
  const auto size = NumberAt<uint64_t>(header, kSizeOffset);
  const uint64_t present = file->Size() - kFrameSize;
  if (size != present) {
    throw Invalid("{} is {}: it should hold {} bytes of data, but has {}", name,
                  present < size ? "truncated" : "damaged", size, present);
  }
  const std::string bytes = ReadPrefix(*file, kFrameSize + size);
  const size_t checked = kHeaderSize + size;
  if (bytes.size() != kFrameSize + size ||
      NumberAt<uint64_t>(bytes, checked) != XXH3_64bits(bytes.data(), checked)) {
    throw Invalid("{} is damaged: its checksum does not match", name);
  }
  if (!message.ParseFromString(bytes.substr(kHeaderSize, size))) {
    throw Invalid("{} is damaged: it holds no {}", name, format.noun);
  }
  return version;
}

}  // namespace weir
