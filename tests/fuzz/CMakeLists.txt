# Every build compiles the fuzzers, so that they are linted. Only the `fuzz` preset links them.
option(GCSINK_FUZZ "Link the fuzzers with libFuzzer" OFF)

function(gcsink_fuzzer name)
  if(GCSINK_FUZZ)
    add_executable(${name}_fuzzer ${name}_fuzzer.cc)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name}_fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cc)
  endif()
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
endfunction()

add_custom_target(fuzzers)
gcsink_fuzzer(config gcsink_config)
gcsink_fuzzer(forward gcsink_format gcsink_compress OpenSSL::Crypto)
gcsink_fuzzer(frames gcsink_buffer)
gcsink_fuzzer(meta gcsink_buffer)

if(GCSINK_FUZZ)
  target_link_options(config_fuzzer PRIVATE LINKER:--wrap=glob)
  # The protocol without the sockets, which take most of the time to compile.
  foreach(part address batcher forward_delivery forward_session framer records security)
    target_sources(forward_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src/input/${part}.cc)
  endforeach()
endif()
