gcsink_library(config USES core observe LIBRARIES nlohmann_json::nlohmann_json)
