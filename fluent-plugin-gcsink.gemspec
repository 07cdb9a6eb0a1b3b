# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "fluent-plugin-gcsink"
  spec.version = File.read(File.join(__dir__, "VERSION")).strip
  spec.authors = ["The gcsink authors"]
  spec.license = "Apache-2.0"
  spec.summary = "Archives Fluentd events in Google Cloud Storage, each exactly once"
  spec.required_ruby_version = ">= 3.1"

  spec.add_dependency "fluentd", ">= 1.0", "< 2"
end
