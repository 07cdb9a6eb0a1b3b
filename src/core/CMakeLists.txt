gcsink_library(core LIBRARIES absl::time absl::strings OpenSSL::Crypto Crc32c::crc32c
                              simdjson::simdjson)
target_link_libraries(gcsink_core PUBLIC fmt::fmt Threads::Threads)
set_property(SOURCE host.cc PROPERTY COMPILE_DEFINITIONS GCSINK_VERSION="${PROJECT_VERSION}")
