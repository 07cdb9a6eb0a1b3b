#include "format/field_decoders.h"

#include <algorithm>

#include "core/text.h"
#include "event/msgpack.h"

namespace gcsink {
namespace {

class LtsvDecoder final : public Decoder {
 public:
  LtsvDecoder(std::string delimiter, std::string label_delimiter, bool is_crlf)
      : Decoder({.is_exact = false}),
        delimiter_(std::move(delimiter)),
        label_delimiter_(std::move(label_delimiter)),
        is_crlf_(is_crlf) {}

  Result<DecodedEvent> decode(std::string_view text) override {
    fields_.clear();
    for (text = without_line_end(text, is_crlf_); !text.empty();) {
      const std::optional<std::string_view> before = take_until(text, delimiter_);
      std::string_view field = before ? *before : std::exchange(text, {});
      const std::optional<std::string_view> key = take_until(field, label_delimiter_);
      if (!key) return fail(ErrorKind::invalid, "one of its fields has no label");
      fields_.insert(fields_.end(), {*key, field});
    }
    record_.clear();
    MsgpackWriter writer(record_);
    writer.map(fields_.size() / 2);
    for (const std::string_view part : fields_) writer.string(part);
    return DecodedEvent{.record = record_.view()};
  }

 private:
  std::string delimiter_;
  std::string label_delimiter_;
  bool is_crlf_;
  std::vector<std::string_view> fields_;
  Bytes record_;
};

class ColumnDecoder : public Decoder {
 public:
  ColumnDecoder(Traits traits, std::vector<std::string> keys, std::string delimiter, bool is_crlf)
      : Decoder(traits),
        keys_(std::move(keys)),
        delimiter_(std::move(delimiter)),
        is_crlf_(is_crlf) {}

  Result<DecodedEvent> decode(std::string_view text) final {
    text = without_end(text);
    record_.clear();
    MsgpackWriter writer(record_);
    writer.map(keys_.size());
    for (const std::string& key : keys_) {
      writer.string(key);
      const bool is_last = &key == &keys_.back();
      text.remove_prefix(write_column(text, is_last, writer));
      if (is_last ? !text.empty() : !text.starts_with(delimiter_)) {
        return fail(ErrorKind::invalid, "it does not have {} columns", keys_.size());
      }
      if (!is_last) text.remove_prefix(delimiter_.size());
    }
    return DecodedEvent{.record = record_.view()};
  }

 protected:
  [[nodiscard]] std::size_t end_of_column(std::string_view text) const {
    return std::min(text.find(delimiter_), text.size());
  }

 private:
  [[nodiscard]] virtual std::string_view without_end(std::string_view text) const {
    return without_line_end(text, is_crlf_);
  }

  // Returns its length. Nothing is escaped, so the last one has whatever is left.
  virtual std::size_t write_column(std::string_view text, bool is_last, MsgpackWriter& writer) {
    const std::string_view column = is_last ? text : text.substr(0, end_of_column(text));
    writer.string(column);
    return column.size();
  }

  std::vector<std::string> keys_;
  std::string delimiter_;
  bool is_crlf_;
  Bytes record_;
};

// For single_value without a line end, whose values are taken to bring their own.
class RawLineDecoder final : public ColumnDecoder {
 public:
  explicit RawLineDecoder(std::string key)
      : ColumnDecoder({.ends_lines = false, .is_exact = false}, {std::move(key)}, "", false) {}

 private:
  [[nodiscard]] std::string_view without_end(std::string_view text) const override { return text; }
};

class CsvDecoder final : public ColumnDecoder {
 public:
  CsvDecoder(std::vector<std::string> keys, std::string delimiter)
      : ColumnDecoder({.ends_lines = false}, std::move(keys), std::move(delimiter), false) {}

  [[nodiscard]] std::size_t cut(std::string_view text) const override {
    bool is_quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '"') is_quoted = !is_quoted;
      if (text[i] == '\n' && !is_quoted) return i + 1;
    }
    return 0;
  }

 private:
  std::size_t write_column(std::string_view text, bool /*is_last*/,
                           MsgpackWriter& writer) override {
    if (!text.starts_with('"')) {
      const std::size_t length = end_of_column(text);
      length == 0 ? writer.nil() : writer.string(text.substr(0, length));
      return length;
    }
    unquoted_.clear();
    std::string_view rest = text.substr(1);
    while (const std::optional<std::string_view> part = take_until(rest, "\"")) {
      unquoted_.append(*part);
      if (!rest.starts_with('"')) break;
      unquoted_.push_back('"');
      rest.remove_prefix(1);
    }
    writer.string(unquoted_.view());
    return text.size() - rest.size();
  }

  Bytes unquoted_;
};

Result<void> check_delimiters(const LineEnd& line_end, std::string_view delimiter) {
  TRY(line_end.require());
  if (delimiter.empty()) return fail(ErrorKind::invalid, "no delimiter parts its fields");
  return {};
}

}  // namespace

MadeDecoder ltsv_decoder(std::string delimiter, std::string label_delimiter, LineEnd line_end) {
  TRY(check_delimiters(line_end, delimiter));
  TRY(check_delimiters(line_end, label_delimiter));
  return std::make_unique<LtsvDecoder>(std::move(delimiter), std::move(label_delimiter),
                                       line_end.is_crlf);
}

MadeDecoder csv_decoder(std::vector<std::string> keys, std::string delimiter, LineEnd line_end) {
  TRY(check_delimiters(line_end, delimiter));
  return std::make_unique<CsvDecoder>(std::move(keys), std::move(delimiter));
}

MadeDecoder tsv_decoder(std::vector<std::string> keys, std::string delimiter, LineEnd line_end) {
  TRY(check_delimiters(line_end, delimiter));
  return std::make_unique<ColumnDecoder>(Decoder::Traits{.is_exact = false}, std::move(keys),
                                         std::move(delimiter), line_end.is_crlf);
}

MadeDecoder single_value_decoder(std::string key, LineEnd line_end) {
  if (!line_end.wanted) return std::make_unique<RawLineDecoder>(std::move(key));
  return tsv_decoder({std::move(key)}, "\t", line_end);
}

}  // namespace gcsink
