#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/storage/file_system.h"

// The secret that every call within a cluster carries: WEIR_TOKEN, or else a private file.
namespace weir {

// $XDG_STATE_HOME/weir/token, or ~/.local/state/weir/token.
Path TokenFile();

// Nothing if WEIR_TOKEN is unset and the file does not exist yet. Throws if the file is empty or
// open to other users.
std::optional<std::string> FindToken();

// For clients: throws, saying what to do, if there is none.
std::string RequireToken();

// For the job manager: creates the file if there is no token. Processes that race get the same one.
std::string FindOrCreateToken();

// Takes a time that does not depend on where the two differ.
bool TokensMatch(std::string_view expected, std::string_view given);

}  // namespace weir
