gcsink_tests(buffer gcsink_buffer nlohmann_json::nlohmann_json)
