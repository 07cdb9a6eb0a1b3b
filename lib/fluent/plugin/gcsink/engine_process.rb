# frozen_string_literal: true

require "json"
require "socket"

require_relative "call"

module Fluent
  module Plugin
    module Gcsink
      # One run of `gcsink engine`. It is a process of its own because its OpenSSL and libcurl must
      # not meet Ruby's. It exits when its channel closes, so it cannot outlive Fluentd.
      class EngineProcess
        GEM_ROOT = File.expand_path("../../../..", __dir__.to_s)
        # In an installed gem, and in a checkout.
        PROGRAMS = %w[libexec/bin/gcsink build/gcsink].map { |path| File.join(GEM_ROOT, path) }.freeze
        LOG_LEVELS = %w[trace debug info warn error fatal].freeze
        SECONDS_TO_EXIT = 5

        def self.program
          ENV.fetch("GCSINK_ENGINE") { PROGRAMS.find { |path| File.exist?(path) } || PROGRAMS.fetch(0) }
        end

        def self.start(log)
          channel, far_channel = UNIXSocket.pair
          messages, far_messages = IO.pipe
          pid = Process.spawn(program, "engine", in: far_channel, %i[out err] => far_messages, close_others: true)
          new(pid, channel, messages, log)
        rescue SystemCallError => e
          [channel, messages].each { |io| io&.close }
          raise Error, "cannot start the engine (#{e.message}); reinstall the gem, or set GCSINK_ENGINE"
        ensure
          [far_channel, far_messages].each { |io| io&.close }
        end

        def initialize(pid, channel, messages, log)
          @pid = pid
          @channel = channel
          @log = log
          @waiter = Process.detach(pid)
          @relay = Thread.new { relay(messages) }
          log.debug "started the engine", pid: pid
        end

        def alive? = @waiter.alive?

        def call(request, text: nil, timeout: nil) = Call.make(@channel, request, text: text, timeout: timeout)

        # Returns once the process is gone and its last message is in the log.
        def stop
          @channel.close
          Process.kill(:KILL, @pid) unless @waiter.join(SECONDS_TO_EXIT)
          @relay.join(SECONDS_TO_EXIT)
        end

        private

        def relay(messages)
          messages.each_line(chomp: true) { |line| pass_on(line.force_encoding(Encoding::UTF_8).scrub) }
          status = @waiter.value
          @log.error "the engine ended unexpectedly", status: status.to_s unless status&.success?
        ensure
          messages.close
        end

        def pass_on(line)
          level, message = parse_entry(line).values_at("level", "message")
          # Anything else comes from the system's loader or from a crash.
          LOG_LEVELS.include?(level) ? @log.public_send(level, message) : @log.error(line)
        end

        def parse_entry(line)
          line.start_with?("{") ? JSON.parse(line) : {}
        rescue JSON::ParserError
          {}
        end
      end
    end
  end
end
