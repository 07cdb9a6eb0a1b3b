gcsink_library(format USES core config event observe)
