#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weir {

// "; did you mean 'price'?" for the candidate nearest to `name`, or "" if none is near.
std::string DidYouMean(std::string_view name, std::span<const std::string> candidates);

// Untrusted bytes, made fit for a message: in single quotes, cut short if long, with control
// characters and invalid UTF-8 escaped.
std::string Quoted(std::string_view text);

// 32 random hex digits.
std::string RandomId();

}  // namespace weir
