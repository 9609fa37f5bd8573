fedreco_library(api USES campaign SOURCES fedreco.cpp)
target_include_directories(fedreco_api PUBLIC include)
