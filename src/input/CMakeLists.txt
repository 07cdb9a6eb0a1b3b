find_package(httplib CONFIG REQUIRED)
find_path(asio_include_dir asio.hpp REQUIRED)
gcsink_library(input USES compress config core event observe LIBRARIES httplib::httplib OpenSSL::SSL)
target_include_directories(gcsink_input SYSTEM PRIVATE ${asio_include_dir})
