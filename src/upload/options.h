#pragma once

#include <vector>

#include "compress/codec.h"
#include "config/option_table.h"
#include "store/store_options.h"
#include "upload/name_template.h"

namespace gcsink {

// All that a `gcs` output needs to turn a chunk into an object.
struct UploadOptions {
  StoreOptions store;
  ObjectFormat format;
  NameTemplate names;
  bool overwrite = false;
  bool blind_write = false;
  std::string rows_layout;    // Empty unless the format is Parquet.
  bool is_secondary = false;  // If so, rows stay JSON lines unless its own format is Parquet.
};

// Reads a <match> or <secondary>, and warns of whatever will not do what it seems to say.
[[nodiscard]] Result<UploadOptions> read_upload_options(const config::Section& match,
                                                        const ChunkKeys& keys);

std::vector<config::ManualEntry> describe_upload_options();

}  // namespace gcsink
