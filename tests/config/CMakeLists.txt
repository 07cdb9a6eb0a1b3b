gcsink_tests(config gcsink_config)
