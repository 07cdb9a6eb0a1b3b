cmake_minimum_required(VERSION 3.28)
file(STRINGS VERSION gcsink_version)
project(gcsink VERSION ${gcsink_version} LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)

option(GCSINK_TESTS "Build the tests and benchmarks" ON)
option(GCSINK_WERROR "Treat compiler warnings as errors" OFF)
set(GCSINK_PRODUCT_FLAGS "" CACHE STRING "Options for all that is linked, but compiled only into src/")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # Scanning defeats ccache and clang-tidy.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> # GCC takes the parts of a unity build for headers.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> # It misreads std::expected once that is inlined.
  -fstack-protector-strong $<$<BOOL:${GCSINK_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed LINKER:-z,relro ${GCSINK_PRODUCT_FLAGS})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
foreach(package absl Crc32c fmt nlohmann_json simdjson)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Adds every folder under `parent` that has a CMakeLists.txt.
function(gcsink_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(src)

if(GCSINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
