#include "common/storage/file_system.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace weir::testing {
namespace {

using std::filesystem::perms;
using ::testing::HasSubstr;

class FileSystemTest : public ::testing::Test {
 protected:
  TemporaryFolder folder_;
  const Path& root_ = folder_.path();
  FileSystem& files_ = LocalFileSystem();
};

TEST_F(FileSystemTest, ReadsWhatWasAppended) {
  const auto out = files_.Create(root_ / "a", Access::kByUmask);
  out->Append("hello ");
  out->Append("world");
  const auto in = files_.Open(root_ / "a");
  std::string buffer(20, '\0');
  buffer.resize(in->ReadAt(6, buffer));
  EXPECT_EQ(buffer, "world");
  EXPECT_EQ(in->Size(), 11);
}

TEST_F(FileSystemTest, CreateNeverReplaces) {
  WriteFileAtomically(files_, root_ / "a", "first", Access::kByUmask);
  EXPECT_THAT(ErrorOf([&] { files_.Create(root_ / "a", Access::kByUmask); }), HasSubstr("exists"));
  EXPECT_EQ(ReadFile(files_, root_ / "a"), "first");
}

TEST_F(FileSystemTest, AtomicWriteReplacesAndLeavesNoDraft) {
  WriteFileAtomically(files_, root_ / "a", "first", Access::kByUmask);
  WriteFileAtomically(files_, root_ / "a", std::string(10'000, 'x'), Access::kOwnerOnly);
  EXPECT_EQ(ReadFile(files_, root_ / "a"), std::string(10'000, 'x'));
  EXPECT_EQ(std::filesystem::status(root_ / "a").permissions(),
            perms::owner_read | perms::owner_write);
  EXPECT_EQ(files_.List(root_).size(), 1);
}

TEST_F(FileSystemTest, CreatesListsAndRemovesFolders) {
  files_.CreateDirectories(root_ / "b/c/", Access::kOwnerOnly);
  files_.Create(root_ / "a", Access::kByUmask);
  EXPECT_EQ(std::filesystem::status(root_ / "b").permissions(), perms::owner_all);
  const auto entries = files_.List(root_);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_FALSE(entries[0].is_directory);
  EXPECT_TRUE(entries[1].is_directory);
  EXPECT_THAT(ErrorOf([&] { files_.CreateDirectories(root_ / "a/x", Access::kByUmask); }),
              HasSubstr("Not a directory"));
  files_.Remove(root_ / "b");
  files_.Remove(root_ / "b");
  EXPECT_FALSE(files_.Exists(root_ / "b"));
}

TEST_F(FileSystemTest, MissingFileIsNamedAndNotRetried) {
  try {
    files_.Open(root_ / "absent");
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kInvalid);
    EXPECT_THAT(error.what(), HasSubstr("absent"));
  }
}

TEST_F(FileSystemTest, NamedPipeIsAnErrorRatherThanAWait) {
  ASSERT_EQ(::mkfifo((root_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(ErrorOf([&] { ReadFile(files_, root_ / "pipe"); }), HasSubstr("pipe"));
}

}  // namespace
}  // namespace weir::testing
