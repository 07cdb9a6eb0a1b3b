gcsink_library(event USES core LIBRARIES simdjson::simdjson)
