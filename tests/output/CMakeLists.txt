gcsink_tests(output gcsink_output ZLIB::ZLIB)
