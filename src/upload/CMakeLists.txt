gcsink_library(upload USES config compress store)
