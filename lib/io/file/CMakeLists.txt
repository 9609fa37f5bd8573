fedreco_library(USES core
  SOURCES checksums.cpp file_identity.cpp file_system.cpp input_file.cpp output_file.cpp plain_file.cpp
          python_tool.cpp temporary_file.cpp
  PRIVATE ZLIB::ZLIB)
