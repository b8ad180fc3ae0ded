#include "jobmanager/session/function_list.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "common/expr/expr.h"

namespace weir {
namespace {

TEST(FunctionList, ReferenceIsCurrent) {
  constexpr const char* kPath = WEIR_SOURCE_DIR "/docs/functions.md";
  constexpr std::string_view kMarker = "<!-- The rest is generated from the declarations. -->\n";
  std::ifstream file(kPath);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  const size_t marker = page.find(kMarker);
  ASSERT_NE(marker, std::string::npos);
  const std::string current = page.substr(0, marker + kMarker.size()) + FunctionReference();
  if (std::getenv("WEIR_UPDATE_DOCS") != nullptr) {
    std::ofstream(kPath) << current;
    return;
  }
  EXPECT_TRUE(page == current) << "Run this test with WEIR_UPDATE_DOCS=1 to rewrite " << kPath;
}

bool IsNotImplemented(const std::string& name) {
  try {
    Call(name, {});
  } catch (const Error& error) {
    return error.code() == ErrorCode::kNotImplemented;
  }
  return false;
}

TEST(FunctionList, EachOfFlinksFunctionsIsListedOrElseNotImplemented) {
  const std::vector<std::string> listed = FunctionNames();
  std::ifstream names(WEIR_SOURCE_DIR "/tests/conformance/functions.txt");
  size_t count = 0;
  for (std::string name; names >> name; ++count) {
    EXPECT_NE(std::ranges::binary_search(listed, name), IsNotImplemented(name)) << name;
  }
  EXPECT_GT(count, 150);
}

}  // namespace
}  // namespace weir
