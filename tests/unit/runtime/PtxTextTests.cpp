// Reading and joining PTX.
#include "runtime/cuda/PtxText.h"

#include <gmock/gmock.h>

namespace tile::rt {
namespace {

using testing::HasSubstr;

TEST(PtxText, SpliceDefinesWhatIsDeclaredAndRenamesTheRest) {
  std::string kernel = ".version 8.3\n.target sm_90a\n.address_size 64\n"
                       ".extern .func (.param .b32 r) gelu(.param .b32 x);\n"
                       ".global .align 4 .b8 table[4];\n";
  std::string library = "// .func in a comment\n.version 9.0\n.target sm_90a\n.address_size 64\n"
                        ".global .align 4 .b8 table[4] = {1, 2, 3, 4};\n"
                        ".visible .func (.param .b32 r) gelu(.param .b32 x) {\n"
                        "  ld.global.b32 %r1, [table];\n}";
  EXPECT_EQ(firstUndefined(kernel), "gelu");
  std::string joined = splice(kernel, library, "lib_");
  EXPECT_EQ(firstUndefined(joined), "");
  EXPECT_EQ(cudaVersionFor(joined), 13000);
  EXPECT_THAT(joined, HasSubstr(".visible .func (.param .b32 r) gelu(.param .b32 x);"));
  EXPECT_THAT(joined, HasSubstr("gelu(.param .b32 x) {\n  ld.global.b32 %r1, [lib_table];"));
  EXPECT_THAT(joined, HasSubstr(" table[4];"));
}

TEST(PtxText, VersionsMapToCudaReleases) {
  EXPECT_EQ(cudaVersionFor(".version 8.0\n"), 12000);
  EXPECT_EQ(cudaVersionFor(".version 8.5\n"), 12050);
  EXPECT_EQ(cudaVersionFor(".version 8.7\n"), 12080);
}

} // namespace
} // namespace tile::rt
