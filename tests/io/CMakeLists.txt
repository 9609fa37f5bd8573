fedreco_tests(io SOURCES checksums_test.cpp text_table_test.cpp)
