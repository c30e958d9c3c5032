// What the runtime and the compiler exchange.
#include "protocol/Architecture.h"
#include "protocol/Json.h"

#include <gmock/gmock.h>

namespace tile::rt {
namespace {

TEST(Protocol, UnlistedGpuTakesTheNearestLowerPortableArchitecture) {
  auto nameFor = [](int major, int minor) {
    return architectureFor(major, minor).value_or(Architecture{"none"}).name;
  };
  EXPECT_EQ(nameFor(7, 5), "none");
  EXPECT_EQ(nameFor(8, 7), "sm_86");
  EXPECT_EQ(nameFor(9, 0), "sm_90a");
  EXPECT_EQ(nameFor(9, 1), "sm_89");
  EXPECT_EQ(nameFor(11, 0), "sm_100");
  EXPECT_EQ(nameFor(13, 0), "sm_120");
}

TEST(Protocol, EveryByteOfASourceSurvivesJson) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte)
    bytes += static_cast<char>(byte);
  std::string error;
  auto request = parseRequest(toJson(DescribeRequest{{{bytes, bytes, {{bytes, 7}}}}}), error);
  ASSERT_TRUE(request) << error;
  const SourceFile &file = std::get<DescribeRequest>(*request).sources.at(0);
  EXPECT_EQ(file.text, bytes);
  EXPECT_EQ(file.references.at(bytes), 7);
}

TEST(Protocol, MalformedJsonGivesAReason) {
  for (const std::string &text :
       {std::string(), std::string(R"({"launch": {}})"), std::string(100000, '['),
        std::string(R"({"compile": {"emit": "sass"}})"),
        std::string(R"({"compile": {"knobs": 3}})")}) {
    std::string error;
    EXPECT_FALSE(parseRequest(text, error));
    EXPECT_FALSE(error.empty());
  }
}

} // namespace
} // namespace tile::rt
