fedreco_tests(tracking)
