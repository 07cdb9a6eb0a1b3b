find_package(httplib CONFIG REQUIRED)
find_path(asio_include_dir asio.hpp REQUIRED)
# httplib resolves names with getaddrinfo_a, which is in libanl before glibc 2.34.
gcsink_library(input USES compress config core event observe
               LIBRARIES anl httplib::httplib OpenSSL::SSL)
target_include_directories(gcsink_input SYSTEM PRIVATE ${asio_include_dir})
