# The server is part of libtile-compiler, so that tilec need not hold LLVM a second time.
add_library(tile-lsp OBJECT Analysis.cpp Hover.cpp Server.cpp Workspace.cpp)
target_link_libraries(tile-lsp PUBLIC tile-frontend LLVMSupportLSP)
target_link_libraries(tile-compiler PRIVATE tile-lsp)
