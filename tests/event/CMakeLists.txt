gcsink_tests(event gcsink_event)
