find_package(re2 CONFIG REQUIRED)
gcsink_library(route USES core event LIBRARIES re2::re2)
