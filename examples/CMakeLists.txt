cmake_minimum_required(VERSION 3.25)
project(fedreco_example LANGUAGES CXX)

find_package(fedreco REQUIRED)
foreach(example event_summary cluster_charge)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fedreco::fedreco)
endforeach()
