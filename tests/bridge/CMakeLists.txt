gcsink_tests(bridge gcsink_bridge)
