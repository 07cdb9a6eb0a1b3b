pkg_check_modules(codecs REQUIRED IMPORTED_TARGET zlib-ng libzstd liblzma)
gcsink_library(compress USES core config observe LIBRARIES PkgConfig::codecs PkgConfig::isal)
