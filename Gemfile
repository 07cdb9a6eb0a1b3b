# frozen_string_literal: true

# Whichever source `gem sources` names, so that a mirror needs no edit here.
source Gem.sources.to_a.first

gemspec
gem "fluentd", ENV["FLUENTD_VERSION"] if ENV.key?("FLUENTD_VERSION")

group :development do
  gem "bundler-audit", "~> 0.9", require: false
  gem "oj", "~> 3.16", require: false # As in fluent-package, and in the recordings of tests/data.
  gem "rake", "~> 13.0"
  gem "rubocop", "~> 1.70", require: false
  gem "steep", ">= 1.9", "< 3", require: false
  gem "test-unit", "~> 3.6"

  # The plugin that ours replaces, for the compatibility tests and the benchmark.
  gem "fluent-plugin-gcs", "~> 0.5.0", require: false
  gem "fluent-plugin-parser-cri", "~> 0.1", require: false # For the benchmark's Fluentd.
end
