gcsink_tests(route gcsink_route)
