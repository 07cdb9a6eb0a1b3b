find_package(google_cloud_cpp_storage CONFIG REQUIRED)
gcsink_library(store USES core config observe
               LIBRARIES google-cloud-cpp::storage nlohmann_json::nlohmann_json)
