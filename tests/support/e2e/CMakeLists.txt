add_library(gcsink_program_test STATIC program_test.cc)
target_link_libraries(gcsink_program_test PUBLIC gcsink_test_support gcsink_fake_gcs
                      PRIVATE gcsink_compress)
add_dependencies(gcsink_program_test gcsink)
