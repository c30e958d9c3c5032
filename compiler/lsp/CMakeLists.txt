add_library(tile-lsp OBJECT Analysis.cpp Hover.cpp Server.cpp Workspace.cpp)
target_link_libraries(tile-lsp PUBLIC tile-frontend LLVMSupportLSP)
