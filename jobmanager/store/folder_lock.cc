#include "jobmanager/store/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "common/base/error.h"

namespace weir {

FolderLock::FolderLock(const Path& directory)
    : descriptor_(::open((directory / "_lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  if (descriptor_ >= 0) ::close(descriptor_);
  if (cause == EWOULDBLOCK) {
    throw Invalid(
        "another job manager is using the checkpoint folder {}; stop it, or set "
        "execution.checkpointing.dir to another folder",
        directory.string());
  }
  throw Invalid("cannot lock the checkpoint folder {}: {}", directory.string(),
                std::generic_category().message(cause));
}

FolderLock::~FolderLock() { ::close(descriptor_); }

}  // namespace weir
