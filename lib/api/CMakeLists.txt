fedreco_library(LIGHT USES driver
  SOURCES block_store.cpp
  KERNELS columns.cpp reconstructor.cpp)
target_include_directories(fedreco_api PUBLIC include)
target_include_directories(fedreco_api_kernels PRIVATE include)
target_link_libraries(fedreco_api_kernels PRIVATE nlohmann_json::nlohmann_json)
