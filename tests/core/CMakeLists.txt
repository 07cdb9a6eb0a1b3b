gcsink_tests(core gcsink_core)
