find_package(prometheus-cpp CONFIG REQUIRED)
gcsink_library(observe USES core
               LIBRARIES nlohmann_json::nlohmann_json prometheus-cpp::core spdlog::spdlog)
