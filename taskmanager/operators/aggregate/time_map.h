#pragma once

#include <string>
#include <string_view>

#include "common/base/time.h"
#include "common/data/key_encoding.h"
#include "taskmanager/state/state_key.h"

namespace weir {

// Names the map that one key group has for a slice, a window or a period. Names sort by time.
struct TimeMap {
  static std::string NameOf(EventTime end) {
    std::string name;
    AppendKeyInteger(end.time_since_epoch().count(), name);
    return name;
  }
  static EventTime EndOf(std::string_view name) {
    return EventTime(Duration(ConsumeKeyInteger(name)));
  }

  StateKey key() const { return StateKey::InGroup(group, name); }

  KeyGroup group = 0;
  std::string name;
};

}  // namespace weir
