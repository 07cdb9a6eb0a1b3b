gcsink_tests(observe gcsink_observe)
