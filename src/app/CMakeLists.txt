find_package(CLI11 CONFIG REQUIRED)
gcsink_library(app USES bridge input route output)

add_executable(gcsink main.cc)
target_link_libraries(gcsink PRIVATE gcsink_app CLI11::CLI11)
# It only parses the command line, and CLI11 takes four times as long to optimise as to compile.
set_property(SOURCE main.cc PROPERTY COMPILE_OPTIONS -O0)
