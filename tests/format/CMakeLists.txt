gcsink_tests(format gcsink_format nlohmann_json::nlohmann_json)
