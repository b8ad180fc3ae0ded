#include "common/windows/window.h"

#include <gmock/gmock.h>

#include "common/base/error.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Windows, RoundDownBefore1970) {
  const Windows windows = Windows::Tumble(10s, 3s);
  EXPECT_EQ(windows.FirstEnd(EventTime(-7001ms)), EventTime(-7s));
  EXPECT_EQ(windows.FirstEnd(EventTime(-7s)), EventTime(3s));
}

TEST(Windows, ASlideNeedNotDivideTheSize) {
  const Windows windows = Windows::Hop(4s, 10s);
  EXPECT_EQ(windows.SliceEnd(EventTime(9s)), EventTime(10s));
  EXPECT_EQ(windows.FirstEnd(EventTime(9s)), EventTime(10s));
  EXPECT_EQ(windows.LastEnd(EventTime(9s)), EventTime(18s));
}

TEST(Windows, BadLengthsAreRefused) {
  EXPECT_THAT([] { Windows::Tumble(0s); }, ThrowsMessage<Error>(HasSubstr("positive")));
  EXPECT_THAT([] { Windows::Cumulate(7s, 60s); }, ThrowsMessage<Error>(HasSubstr("multiple")));
  EXPECT_THAT([] { Windows::Hop(1ms, 24h); }, ThrowsMessage<Error>(HasSubstr("86400000 windows")));
}

}  // namespace
}  // namespace weir
