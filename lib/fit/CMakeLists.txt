fedreco_library(fit USES core SOURCES correlation.cpp)
