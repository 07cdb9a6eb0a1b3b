#include "input/http_answers.h"

#include <fmt/ranges.h>

#include <future>

#include "input/http_delivery.h"

namespace gcsink {

HttpResponse answer_events(HttpRequest& request, Source& source, Intake& intake) {
  // Load balancers check a Fluentd's health with a GET of any path.
  if (request.method == "GET" || request.method == "HEAD") return {};
  if (request.method != "POST" && request.method != "PUT") return {405, "send events with POST\n"};
  const auto delivery = HttpDelivery::of(*source.options, request);
  if (!delivery) {
    source.note_refusal(request.sender, delivery.error().message);
    return error_response(delivery.error());
  }
  const auto promised = std::make_shared<std::promise<Receipt>>();
  std::future<Receipt> awaited = promised->get_future();
  intake.submit({.delivery = delivery->get(), .label = source.label},
                [promised](const Receipt& receipt) { promised->set_value(receipt); });
  const Receipt receipt = awaited.get();
  source.note_receipt(request.sender, receipt);
  if (!receipt.error) return {source.options->http.use_204_response ? 204 : 200};
  if (receipt.obstacle == Receipt::Obstacle::malformed) return error_response(*receipt.error);
  // The cause names paths of this host, which are not the sender's business.
  return error_response({ErrorKind::full, "the buffer cannot take the events now; try again"});
}

HttpResponse answer_monitoring(const HttpRequest& request, const PrometheusOptions& options,
                               const Metrics& metrics) {
  if (request.method != "GET" && request.method != "HEAD") return {405, "use GET\n"};
  if (request.path == options.metrics_path || request.path == options.aggregated_metrics_path) {
    return {200, metrics.render(system_clock().now()), "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (request.path == "/healthz") return {200, "ok\n"};
  if (request.path == "/readyz") {
    const std::vector<std::string> full = metrics.full_outputs();
    if (full.empty()) return {200, "ready\n"};
    return {503, fmt::format("full buffers: {}\n", fmt::join(full, ", "))};
  }
  return {404, fmt::format("try {}, /healthz or /readyz\n", options.metrics_path)};
}

}  // namespace gcsink
