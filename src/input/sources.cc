#include "input/sources.h"

#include <algorithm>
#include <future>

#include "input/forward_connection.h"
#include "input/http_answers.h"
#include "input/http_connection.h"
#include "input/listener.h"

namespace gcsink {
namespace {

struct RunningSource {
  SourcePlan plan;
  std::unique_ptr<HttpServer> http;
  std::unique_ptr<Listener> listener;
};

using RunningSources = std::vector<std::shared_ptr<RunningSource>>;

RunningSources without(RunningSources all, const RunningSources& unwanted) {
  std::erase_if(all, [&](const auto& source) { return std::ranges::contains(unwanted, source); });
  return all;
}

}  // namespace

// Apart from apply(), all of it runs on the network thread.
class Sources::State {
 public:
  State(Intake& intake, Metrics& metrics) : intake_(intake), metrics_(metrics) {
    loop_.run([this] { network_.emplace(loop_, intake_); });
  }
  State(const State&) = delete;
  ~State() {
    loop_.run([this] { network_.reset(); });
  }

  Result<void> apply(const std::vector<SourcePlan>& plans) {
    Result<void> switched;
    const auto drained = std::make_shared<std::promise<void>>();
    const std::future<void> finished = drained->get_future();
    loop_.run([&] {
      switched = switch_to(plans);
      std::vector<const Source*> sources;
      sources.reserve(retired_.size());
      for (const auto& source : retired_) sources.push_back(&source->listener->source());
      network_->drain(sources, [drained] { drained->set_value(); });
    });
    finished.wait();
    if (retired_.empty()) return switched;
    // The Intake may still be returning from the call that gave the last receipt.
    intake_.run([] {});
    loop_.run([this] { retired_.clear(); });
    return switched;
  }

 private:
  // Leaves in `retired_` the sources that no longer listen.
  Result<void> switch_to(const std::vector<SourcePlan>& plans) {
    RunningSources wanted;
    for (const SourcePlan& plan : plans) {
      if (plan.options->protocol == SourceOptions::Protocol::none) continue;
      const auto same = std::ranges::find_if(running_, [&](const auto& source) {
        return source->plan.fingerprint == plan.fingerprint &&
               !std::ranges::contains(wanted, source);
      });
      wanted.push_back(same != running_.end() ? *same : prepare(plan));
    }
    const RunningSources leaving = without(running_, wanted);
    const RunningSources coming = without(wanted, running_);
    // A changed source usually needs its own port back.
    for (const auto& source : leaving) source->listener->close();
    if (auto opened = open(coming); !opened) {
      for (const auto& source : coming) source->listener->close();
      for (const auto& source : leaving) {
        if (const auto back = open({source}); !back) log::error("{}", back.error().message);
      }
      retired_ = coming;
      return opened;
    }
    for (const auto& source : coming) {
      log::info("listening for {} on {}", source->plan.type, source->listener->address());
    }
    retired_ = leaving;
    running_ = std::move(wanted);
    if (!plans.empty()) apply_shared_options(plans);
    return {};
  }

  static Result<void> open(const RunningSources& sources) {
    for (const auto& source : sources) {
      if (const auto opened = source->listener->open(); !opened) {
        return fail(opened.error().kind, "{}: {}", source->plan.location, opened.error().message);
      }
    }
    return {};
  }

  void apply_shared_options(const std::vector<SourcePlan>& plans) {
    std::map<std::string, std::string> labels;
    std::uint64_t memory = 0;
    for (const SourcePlan& plan : plans) {
      const SourceOptions& options = *plan.options;
      labels.insert(options.prometheus.labels.begin(), options.prometheus.labels.end());
      if (takes_events(options)) memory = std::max(memory, options.limits.receive_memory_limit);
    }
    metrics_.set_labels(std::move(labels));
    network_->budget.set_limit(memory);
  }

  static bool takes_events(const SourceOptions& options) {
    return options.protocol == SourceOptions::Protocol::forward ||
           options.protocol == SourceOptions::Protocol::http;
  }

  std::shared_ptr<RunningSource> prepare(const SourcePlan& plan) {
    const auto source = std::make_shared<Source>();
    source->options = plan.options;
    source->label = plan.label;
    const std::string id = plan.id.empty() ? format_as(plan.options->address) : plan.id;
    source->probe = takes_events(*plan.options) ? metrics_.source(id, plan.type)
                                                : std::make_shared<SourceProbe>();
    auto running = std::make_shared<RunningSource>(plan);
    if (plan.options->protocol != SourceOptions::Protocol::forward)
      running->http = http_server(source);
    const auto greet =
        [http = running->http.get()](Connection::Accepted accepted) -> std::shared_ptr<Connection> {
      if (http != nullptr) return std::make_shared<HttpConnection>(std::move(accepted), *http);
      return std::make_shared<ForwardConnection>(std::move(accepted));
    };
    running->listener = std::make_unique<Listener>(*network_, source, greet);
    return running;
  }

  std::unique_ptr<HttpServer> http_server(const std::shared_ptr<Source>& source) {
    const auto answer = [this, source](HttpRequest& request) {
      if (takes_events(*source->options)) return answer_events(request, *source, intake_);
      return answer_monitoring(request, source->options->prometheus, metrics_);
    };
    const auto refused = [source](const Address& sender, const Error& error) {
      source->note_refusal(sender, error.message);
    };
    const HttpOptions& http = source->options->http;
    return std::make_unique<HttpServer>(HttpServer::Hooks{answer, refused}, http.body_size_limit,
                                        http.keepalive_timeout / 1s);
  }

  Intake& intake_;
  Metrics& metrics_;
  EventLoop loop_;
  std::optional<Network> network_;
  RunningSources running_;
  RunningSources retired_;
};

Sources::Sources(Intake& intake, Metrics& metrics)
    : state_(std::make_unique<State>(intake, metrics)) {}

Sources::~Sources() { stop(); }

Result<void> Sources::apply(const std::vector<SourcePlan>& plans) { return state_->apply(plans); }

void Sources::stop() { std::ignore = state_->apply({}); }

}  // namespace gcsink
