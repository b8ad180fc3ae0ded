#include "common/base/text.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

TEST(DidYouMean, OffersOnlyANearName) {
  const std::vector<std::string> names = {"orders", "price", "id"};
  EXPECT_EQ(DidYouMean("ORDRES", names), "; did you mean 'orders'?");
  EXPECT_EQ(DidYouMean("customer", names), "");
  EXPECT_EQ(DidYouMean("xy", names), "");
}

TEST(Quoted, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Quoted("é\x1b[2J\xff"), "'é\\x1b[2J\\xff'");
  EXPECT_EQ(Quoted(std::string(1000, 'a')), "'" + std::string(80, 'a') + "...'");
}

}  // namespace
}  // namespace weir
