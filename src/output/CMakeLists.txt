gcsink_library(output USES event format buffer upload)
