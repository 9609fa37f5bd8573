find_package(Eigen3 REQUIRED NO_MODULE)

# The baselines may fuse multiplications and additions, as Eigen prefers.
add_library(fedreco_baselines OBJECT ecal_baseline.cpp hcal_baseline.cpp ../tests/calo/model.cpp)
target_include_directories(fedreco_baselines PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fedreco_baselines PRIVATE fedreco_flags Eigen3::Eigen)
set_source_files_properties(ecal_baseline.cpp hcal_baseline.cpp ../tests/calo/model.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=fast)

add_executable(fedreco_benchmark_calorimeters calo.cpp calorimeters.cpp ecal.cpp hcal.cpp)
target_include_directories(fedreco_benchmark_calorimeters PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fedreco_benchmark_calorimeters PRIVATE fedreco_baselines fedreco_plan fmt::fmt)

add_executable(fedreco_benchmark_data_path data_path.cpp)
target_link_libraries(fedreco_benchmark_data_path PRIVATE fedreco_driver fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

if(NOT FEDRECO_ON_GPU)
  target_sources(fedreco_benchmark_calorimeters PRIVATE batched_algebra.cpp host_rates.cpp sparse_algebra.cpp)
  target_compile_definitions(fedreco_benchmark_calorimeters PRIVATE FEDRECO_ON_HOST)
  target_link_libraries(fedreco_benchmark_calorimeters PRIVATE Kokkos::kokkos Kokkos::kokkoskernels)
  set_source_files_properties(batched_algebra.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
endif()
