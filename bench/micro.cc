// The stages of the hot path, each alone. Usage: gcsink-microbench [--benchmark_...] [LOG_FOLDER]
#include <benchmark/benchmark.h>

#include <stdexcept>

#include "bench/load.h"
#include "compress/codec.h"
#include "config/parser.h"
#include "core/text.h"
#include "event/json_reader.h"
#include "format/formatter.h"
#include "source/forward/framer.h"

namespace gcsink::bench {
namespace {

constexpr std::size_t corpus_events = 20'000;

// The same events in each of their forms.
struct Corpus {
  Bytes records;
  std::vector<Event> events;
  Bytes json;
};

Result<config::Section> match_section(std::string_view content) {
  const auto root = TRY(config::parse(fmt::format("<match>\n{}\n</match>\n", content), "bench"));
  return root.sections.front();
}

Result<std::unique_ptr<Formatter>> formatter_of_type(std::string_view type) {
  return read_formatter(TRY(match_section("")), type);
}

Result<Bytes> json_text(const std::vector<AppLog>& logs, std::size_t events) {
  const auto formatter = TRY(formatter_of_type("json"));
  RecordSource records(logs);
  Bytes record;
  Bytes text;
  for (std::size_t event = 0; event < events; ++event) {
    record.clear();
    records.append_next(record);
    formatter->append("app", {.record = record.view()}, text);
  }
  return text;
}

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

Corpus make_corpus(const std::vector<AppLog>& logs) {
  Corpus corpus{.json = or_throw(json_text(logs, corpus_events))};
  RecordSource source(logs);
  for (std::size_t i = 0; i < corpus_events; ++i) source.append_next(corpus.records);
  for (MsgpackReader reader(corpus.records.view()); !reader.at_end();) {
    const auto second = static_cast<std::int64_t>(corpus.events.size() / 1000);
    corpus.events.push_back({{1'704'112'200 + second}, reader.value()});
  }
  return corpus;
}

// Times `pass`, which handles the whole corpus, in the CPU time of all threads.
void add(const std::string& name, const Bytes& input, std::function<void()> pass) {
  const auto bytes = static_cast<std::int64_t>(input.size());
  benchmark::RegisterBenchmark(
      name,
      [bytes, pass = std::move(pass)](benchmark::State& state) {
        while (state.KeepRunning()) pass();
        state.SetBytesProcessed(state.iterations() * bytes);
        state.SetItemsProcessed(state.iterations() * std::int64_t{corpus_events});
      })
      ->MeasureProcessCPUTime()
      ->Unit(benchmark::kMillisecond);
}

void add_parsers(const Corpus& corpus) {
  add("parse/msgpack", corpus.records, [&] {
    MsgpackFramer framer;
    const FrameLimits limits{.size = corpus.records.size(), .depth = deepest_nesting};
    for (std::string_view rest = corpus.records.view(); !rest.empty();) {
      rest.remove_prefix(or_throw(framer.scan(rest, limits)));
    }
  });
  add("parse/json", corpus.json, [lines = split(trim(corpus.json.view()), '\n')] {
    JsonReader reader;
    Bytes record;
    for (const std::string_view line : lines) {
      record.clear();
      or_throw(reader.append(line, deepest_nesting, record));
    }
  });
}

void add_formatter(const Corpus& corpus, const std::string& type) {
  const std::shared_ptr formatter = or_throw(formatter_of_type(type));
  add("format/" + type, corpus.records, [&corpus, formatter] {
    Bytes text;
    for (const Event& event : corpus.events) {
      text.clear();
      or_throw(formatter->format("app.web", event, text));
    }
  });
}

void add_codec(const Corpus& corpus, const std::string& name, std::string_view options) {
  const ObjectFormat format = or_throw(read_object_format(or_throw(match_section(options))));
  add("compress/" + name, corpus.json, [&corpus, format] {
    ViewReader text(corpus.json.view());
    or_throw(format.compress(text, [](std::string_view) { return Result<void>(); }));
  });
}

}  // namespace
}  // namespace gcsink::bench

int main(int count, char** words) try {
  using namespace gcsink::bench;
  benchmark::Initialize(&count, words);
  const Corpus corpus = make_corpus(count > 1 ? or_throw(read_logs(words[1])) : invent_logs());
  add_parsers(corpus);
  for (const char* type : {"json", "out_file", "ltsv", "msgpack"}) add_formatter(corpus, type);
  add_codec(corpus, "gzip", "");
  add_codec(corpus, "gzip_level_1", "compression_level 1");
  add_codec(corpus, "zstd", "store_as zstd");
  add_codec(corpus, "xz", "store_as lzma2");
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "gcsink-microbench: {}\n", error.what());
  return 1;
}
