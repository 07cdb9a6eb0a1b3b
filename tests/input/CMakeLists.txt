gcsink_tests(input gcsink_input OpenSSL::SSL)
