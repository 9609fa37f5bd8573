fedreco_tests(daq SOURCES crc16_test.cpp KERNELS check_test.cpp)
