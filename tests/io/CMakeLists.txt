fedreco_tests(io SOURCES checksums_test.cpp conddb_archive_test.cpp text_table_test.cpp validity_test.cpp)
