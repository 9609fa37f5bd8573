fedreco_library(USES io/file
  SOURCES column_names.cpp file_list.cpp json.cpp plausibility.cpp text_lines.cpp text_rows.cpp text_table.cpp)
target_link_libraries(fedreco_io_text PUBLIC nlohmann_json::nlohmann_json)
