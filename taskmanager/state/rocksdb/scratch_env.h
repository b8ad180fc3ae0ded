#pragma once

namespace rocksdb {
class Env;
}

namespace weir {

// The local disk without syncs. A working folder is never read after a crash, since recovery starts
// from a checkpoint, so waiting for it would only slow each eviction and snapshot.
rocksdb::Env& ScratchEnv();

}  // namespace weir
