// A real Fluentd, from the development bundle, sends with out_forward.
#include <algorithm>
#include <fstream>

#include "support/e2e/program_test.h"
#include "support/project_paths.h"

namespace gcsink::test {
namespace {

using testing::HasSubstr;

class FluentdSenderTest : public ProgramTest {
 protected:
  // It tails the files of log_numbers().
  std::unique_ptr<Process> start_fluentd(const std::string& matches) const {
    const std::string config = folder.write("sender.conf", fmt::format(R"(
        <source>
          @type tail
          path {}/*.log
          tag app.*
          read_from_head true
          <parse>
            @type json
          </parse>
        </source>
        {})",
                                                                       folder.path(), matches));
    return std::make_unique<Process>(
        Command{{"bundle", "exec", "fluentd", "--no-supervisor", "-c", config}, source_path("")});
  }

  static std::string forward_to(std::string_view pattern, std::string_view options) {
    return fmt::format(R"(
        <match {}>
          @type forward
          require_ack_response true
          ack_response_timeout 5
          recover_wait 1
          {}
          <buffer>
            flush_interval 0.1
            flush_thread_interval 0.1
            flush_thread_burst_interval 0.01
            chunk_limit_records 50
            retry_type periodic
            retry_wait 0.2
          </buffer>
        </match>)",
                       pattern, options);
  }

  static std::string server(int port, std::string_view options = "") {
    return fmt::format("<server>\nhost 127.0.0.1\nport {}\n{}\n</server>\n", port, options);
  }

  void log_numbers(const std::string& file, int first, int count) const {
    std::ofstream log(folder.path(file + ".log"), std::ios::app);
    for (int n = first; n < first + count; ++n) log << "{\"n\":" << n << "}\n";
  }

  void make_certificate(const std::string& name) const {
    Process openssl(
        {{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
          "-nodes", "-subj", "/CN=" + name, "-keyout", name + ".key", "-out", name + ".crt"},
         folder.path()});
    ASSERT_EQ(openssl.wait(), 0) << openssl.log();
  }
};

TEST_F(FluentdSenderTest, AcknowledgedGzipChunksAreArchived) {
  const auto daemon = start(archive("", "@type file\npath buffer\nflush_mode immediate"));
  log_numbers("web", 0, 2000);
  const auto fluentd =
      start_fluentd(forward_to("app.**", "compress gzip\n" + server(daemon->port())));
  EXPECT_EQ(await_numbers(2000), numbers(2000)) << fluentd->output() << fluentd->log();
  EXPECT_EQ(fluentd->stop(), 0);
  EXPECT_EQ(stored_numbers(), numbers(2000));
  EXPECT_THAT(daemon->log(), testing::Not(HasSubstr("[warn]")));
}

TEST_F(FluentdSenderTest, OnlyTheRightCertificateKeyAndPasswordGetIn) {
  for (const auto* name : {"server", "sender", "stranger"}) make_certificate(name);
  const auto daemon = start(fmt::format(R"(
      <source>
        @type forward
        bind 127.0.0.1
        port 0
        <transport tls>
          cert_path server.crt
          private_key_path server.key
          client_cert_auth true
          ca_path sender.crt
        </transport>
        <security>
          self_hostname archive
          shared_key right-key
          user_auth true
          <user>
            username ann
            password right-password
          </user>
        </security>
      </source>
      <match **>
        {}
      </match>)",
                                        gcs_output("", "flush_mode immediate")));
  std::string matches;
  int first = 0;
  for (const auto& [certificate, key, password] :
       {std::tuple{"sender", "right-key", "right-password"},
        {"stranger", "right-key", "right-password"},
        {"sender", "wrong-key", "right-password"},
        {"sender", "right-key", "wrong-password"}}) {
    log_numbers(fmt::format("from{}", first), first, 10);
    matches += forward_to(
        fmt::format("**.from{}.log", first),
        fmt::format(R"(
          transport tls
          heartbeat_type none
          tls_cert_path {0}/server.crt
          tls_verify_hostname false
          tls_client_cert_path {0}/{1}.crt
          tls_client_private_key_path {0}/{1}.key
          <security>
            self_hostname sender
            shared_key {2}
          </security>
          {3})",
                    folder.path(), certificate, key,
                    server(daemon->port(), fmt::format("username ann\npassword {}", password))));
    first += 10;
  }
  const auto fluentd = start_fluentd(matches);
  EXPECT_EQ(await_numbers(10), numbers(10)) << fluentd->output();
  for (const auto* refusal : {"shared_key mismatch", "username/password mismatch", "SSL"}) {
    EXPECT_TRUE(eventually([&] { return fluentd->output().contains(refusal); }))
        << fluentd->output();
  }
  daemon->stop();
  EXPECT_EQ(stored_numbers(), numbers(10));
  EXPECT_THAT(daemon->log(), testing::Not(HasSubstr("right-")));
}

TEST_F(FluentdSenderTest, ThreeReplicasLoseAndOverwriteNothingWhenOneIsKilled) {
  const auto replica = [&](int number, int port) {
    return start(fmt::format(
        "<source>\n@type forward\nbind 127.0.0.1\nport {}\n</source>\n{}<match **>\n{}</match>",
        port, metrics_source,
        gcs_output("", fmt::format("@type file\npath buffer{}\nflush_mode immediate", number))));
  };
  std::array daemons{replica(0, 0), replica(1, 0), replica(2, 0)};
  const int port = daemons[0]->port();
  gcs.set_delay(20ms);
  log_numbers("web", 0, 3000);
  const auto fluentd = start_fluentd(
      forward_to("app.**", server(port) + server(daemons[1]->port()) + server(daemons[2]->port())));
  ASSERT_TRUE(eventually([&] { return daemons[0]->metric("gcsink_events_received_total") > 0; }));
  daemons[0].reset();
  log_numbers("web", 3000, 3000);
  daemons[0] = replica(0, port);

  // The sender repeats a batch whose acknowledgement the kill cut off.
  std::vector<int> distinct;
  EXPECT_TRUE(eventually([&] {
    distinct = stored_numbers();
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    return distinct.size() == 6000;
  })) << fluentd->output();
  EXPECT_EQ(distinct, numbers(6000));
  EXPECT_THAT(gcs.objects("b"), testing::Each(testing::Field(&FakeObject::writes, 1)));
  EXPECT_GT(daemons[1]->metric("gcsink_events_stored_total"), 0);
  EXPECT_GT(daemons[2]->metric("gcsink_events_stored_total"), 0);
}

}  // namespace
}  // namespace gcsink::test
