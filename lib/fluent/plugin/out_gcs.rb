# frozen_string_literal: true

require_relative "out_gcsink"

# Fluentd loads this file for `@type gcs` alone, so `@type gcsink` leaves that name to
# fluent-plugin-gcs on a machine that has both gems.
Fluent::Plugin.register_output("gcs", Fluent::Plugin::GcsinkOutput)
