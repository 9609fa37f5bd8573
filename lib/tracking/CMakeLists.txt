fedreco_library(tracking USES pixel SOURCES config.cpp)
