cmake_minimum_required(VERSION 3.25)
project(fedreco_example LANGUAGES CXX)

find_package(fedreco REQUIRED)
add_executable(event_summary event_summary.cpp)
target_link_libraries(event_summary PRIVATE fedreco::fedreco)
