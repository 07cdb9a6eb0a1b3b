gcsink_library(bridge USES upload)
