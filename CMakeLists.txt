cmake_minimum_required(VERSION 3.28)
file(STRINGS VERSION gcsink_version)
project(gcsink VERSION ${gcsink_version} LANGUAGES CXX)

option(GCSINK_TESTS "Build the tests and benchmarks" ON)
option(GCSINK_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # Scanning defeats ccache and clang-tidy.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -fstack-protector-strong $<$<BOOL:${GCSINK_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed LINKER:-z,relro)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
foreach(package absl Crc32c fmt nlohmann_json simdjson spdlog)
  find_package(${package} CONFIG REQUIRED)
endforeach()
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

# Makes the calling folder of src/ a library. USES names the other folders that it may include,
# which `make lint` enforces; LIBRARIES are third parties that stay out of its headers.
function(gcsink_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM arg_USES PREPEND gcsink_)
  add_library(gcsink_${name} STATIC ${sources})
  target_include_directories(gcsink_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(gcsink_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

# Adds every folder under `parent` that has a CMakeLists.txt.
function(gcsink_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

gcsink_add_folders(${PROJECT_SOURCE_DIR}/src)

if(GCSINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
