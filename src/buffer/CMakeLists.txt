gcsink_library(buffer USES config compress)
