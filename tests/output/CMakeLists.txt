gcsink_tests(output gcsink_output)
