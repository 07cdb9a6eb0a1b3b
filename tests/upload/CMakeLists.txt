gcsink_tests(upload gcsink_upload)
