#include "common/connectors/filesystem/file_writer.h"

#include <charconv>

namespace weir {
namespace {

constexpr size_t kBufferBytes = 256 << 10;

Path HiddenPathOf(const Path& published) {
  return published.parent_path() / ("." + published.filename().string());
}

class FileWriter final : public SinkWriter {
 public:
  FileWriter(const FileTable& table, WriterContext context)
      : table_(table), files_(table.files), context_(std::move(context)) {
    files_.CreateDirectories(table_.path, Access::kByUmask);
  }

  ~FileWriter() override {
    if (file_ == nullptr) return;
    try {
      files_.Remove(HiddenPathOf(path_));
    } catch (const Error&) {
      // It stays hidden, and a later attempt discards it.
    }
  }

  void Write(const Batch& batch) override {
    if (batch.size == 0) return;
    if (file_ == nullptr) StartFile();
    encoder_->Encode(batch, buffer_);
    if (buffer_.size() >= kBufferBytes) WriteBuffer();
  }

  std::vector<std::string> PrepareCommit() override {
    if (file_ == nullptr) return {};
    WriteBuffer();
    file_->Sync();
    files_.SyncDirectory(table_.path);
    file_.reset();
    return {path_.string()};
  }

  void Commit(std::string_view prepared) override {
    const Path published(prepared);
    const Path hidden = HiddenPathOf(published);
    if (!files_.Exists(published)) {
      try {
        files_.Rename(hidden, published);
      } catch (const Error&) {
        if (files_.Exists(hidden)) throw;
        // An older attempt that is still alive may have been quicker.
        if (!files_.Exists(published)) return NotifyMissing(published);
      }
    }
    // Also if another renamed it, who may have died before this step.
    files_.SyncDirectory(published.parent_path());
  }

  void DiscardAbandoned() override {
    if (context_.subtask != 0) return;
    const std::string prefix = "." + SinkPrefix();
    for (const FileSystem::Entry& entry : files_.List(table_.path)) {
      const std::string name = entry.path.filename();
      if (!name.starts_with(prefix)) continue;
      uint64_t epoch = context_.epoch;
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), epoch);
      if (epoch < context_.epoch) files_.Remove(entry.path);
    }
  }

 private:
  std::string SinkPrefix() const {
    return fmt::format("part-{}-{}-", context_.job_id, context_.node);
  }

  void StartFile() {
    path_ = table_.path / fmt::format("{}{}-{}-{:06}{}", SinkPrefix(), context_.epoch,
                                      context_.subtask, started_++, table_.format->FileExtension());
    file_ = files_.Create(HiddenPathOf(path_), Access::kByUmask);
    encoder_ = table_.format->MakeEncoder();
  }

  void WriteBuffer() {
    file_->Append(buffer_);
    buffer_.clear();
  }

  // No error, since whoever consumes the folder may rightly have taken the file.
  void NotifyMissing(const Path& published) const {
    context_.notify(fmt::format(
        "the output file '{}' is gone; unless it was moved away after it was published, its rows "
        "are missing",
        published.string()));
  }

  const FileTable& table_;
  FileSystem& files_;
  WriterContext context_;
  uint64_t started_ = 0;
  // Of the file under way.
  Path path_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<Encoder> encoder_;
  std::string buffer_;
};

}  // namespace

std::unique_ptr<SinkWriter> MakeFileWriter(const FileTable& table, const WriterContext& context) {
  return std::make_unique<FileWriter>(table, context);
}

}  // namespace weir
