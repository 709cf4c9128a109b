package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.ConsoleClient.Reply;
import dev.millrace.monitor.internal.console.Access;
import dev.millrace.monitor.internal.console.HttpException;
import dev.millrace.monitor.internal.console.Routes;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsoleAccessTest extends Fixture {
  private static final String TOKEN = "s3cret-token";
  private static final String GROW = "{\"core-threads\": 8, \"max-threads\": \"16\"}";

  private MillraceExecutor pool;
  private Console console;
  private ConsoleClient stranger;
  private ConsoleClient operator;

  @BeforeEach
  void startConsole() {
    pool = pool("orders", "threads=2");
    start(Monitor.builder());
    Console.Builder builder = Console.builder().monitor(monitor).allowHost("Pools.Example");
    console = closeLater(builder.token(TOKEN + "\n").start());
    stranger = ConsoleClient.of(console);
    operator = stranger.with("Authorization", "Bearer " + TOKEN);
  }

  private Reply post(ConsoleClient client, String body) throws IOException {
    return client.send("POST", "/api/pools/" + pool.id() + "/settings", body);
  }

  private void assertRefused(Reply reply, int status, String reason) throws IOException {
    assertThat(reply.status()).isEqualTo(status);
    assertThat(reply.json().path("error").asText()).contains(reason);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(2);
  }

  @Nested
  class Reading {
    @ParameterizedTest
    @CsvSource({
      "localhost, 200",
      "LOCALHOST:9999, 200",
      "127.0.0.1:80, 200",
      "[::1]:8080, 200",
      "pools.example:443, 200",
      "other.example, 403",
      "localhost.other.example, 403",
      "localhost:80@other.example, 403",
      "192.0.2.1, 403",
      "[2001:db8::1], 403",
      "[:::], 403",
      "'', 403"
    })
    void hostHeaderMustNameTheConsole(String host, int status) throws IOException {
      assertThat(operator.with("Host", host).get("/").status()).isEqualTo(status);
      assertThat(operator.with("Host", host).get("/api/pools").status()).isEqualTo(status);
    }

    @Test
    void addressThatARequestArrivedAtIsAValidHost() throws Exception {
      Access access = new Access(Set.of(), TOKEN);
      for (String address : Set.of("192.0.2.1", "[2001:db8::1]")) {
        Headers request = new Headers();
        request.add("Host", address + ":8080");

        access.checkHost(request, InetAddress.getByName(address));
        assertThatThrownBy(() -> access.checkHost(request, InetAddress.getLoopbackAddress()))
            .isInstanceOf(HttpException.class);
      }
    }

    @Test
    void allDataNeedsTheTokenInAHeader() throws IOException {
      assertThat(stranger.get("/").status()).isEqualTo(200);
      assertRefused(stranger.get("/api/pools"), 401, "needs its token");
      assertRefused(stranger.get("/api/pools/" + pool.id() + "/stacks"), 401, "needs its token");
      assertRefused(stranger.get("/api/pools?token=" + TOKEN), 401, "needs its token");
      assertRefused(
          stranger.with("Authorization", "Bearer s3cret").get("/api/pools"), 401, "not this");
    }

    @Test
    void nothingElseOnTheClassPathIsServed() throws IOException {
      assertRefused(operator.get("/../Console.class"), 404, "nothing at this address");
      assertRefused(operator.get("/api/pools/99999999999999999999"), 404, "nothing");
    }
  }

  @Nested
  class Writing {
    @Test
    void changeIsAppliedAndLoggedWithItsSourceButNotTheToken() throws IOException {
      Reply reply = post(operator.with("Origin", "http://" + console.uri().getAuthority()), GROW);

      assertThat(reply.json().findValuesAsText("to")).containsExactly("8", "16");
      assertThat(pool.getCorePoolSize()).isEqualTo(8);
      assertThat(pool.getMaximumPoolSize()).isEqualTo(16);
      assertThat(log).anyMatch(line -> line.contains("max-threads") && line.contains("console at"));
      assertThat(log + " " + console + console.uri()).doesNotContain(TOKEN);
    }

    @Test
    void blankValueWithdrawsTheChange() throws IOException {
      post(operator, "{\"queue-capacity\": 5}");
      assertThat(pool.stats().queueCapacity()).isEqualTo(5);

      post(operator, "{\"queue-capacity\": \"\"}");
      assertThat(pool.stats().queueCapacity()).isEqualTo(10_000);
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            {"max-threads": 9, "keep-alive": "soon"} | keep-alive
            {"max-threads": 9, "core-threads": 10}   | 10
            {"max-threads": 9, "daemon": true}       | daemon
            {"max-thread": 9}                        | max-threads
            {"max-threads": 9, "max-threads": 8}     | Duplicate
            {"max-threads": [9]}                     | max-threads must be a string
            {"max-threads": null}                    | max-threads must be a string
            {"max-threads": 9} {}                    | not valid JSON
            {"max-threads": 9                        | not valid JSON
            [9]                                      | must be an object
            ''                                       | must be an object
            """)
    void badChangeIsRefusedWholeAndSaysWhy(String body, String reason) throws IOException {
      assertRefused(post(operator, body), 400, reason);
    }

    @Test
    void consoleWithoutATokenIsReadOnly() throws IOException {
      ConsoleClient open = ConsoleClient.of(closeLater(Console.builder().monitor(monitor).start()));

      assertThat(open.get("/api/pools").json().get("writable").asBoolean()).isFalse();
      assertRefused(post(open.with("Authorization", "Bearer " + TOKEN), GROW), 403, "read-only");
    }

    @Test
    void writeNeedsTheToken() throws IOException {
      assertRefused(post(stranger, GROW), 401, "needs its token");
    }

    @ParameterizedTest
    @CsvSource({
      "Origin, https://other.example",
      "Origin, http://127.0.0.1:1",
      "Origin, null",
      "Sec-Fetch-Site, cross-site",
      "Sec-Fetch-Site, same-site"
    })
    void anotherOriginCannotWriteEvenWithTheToken(String header, String value) throws IOException {
      Reply reply = post(operator.with(header, value), GROW);

      assertRefused(reply, 403, "another origin");
      assertThat(reply.head()).doesNotContainIgnoringCase("Access-Control");
    }

    @Test
    void ownPageCanWriteThroughAProxy() throws IOException {
      ConsoleClient proxied =
          operator.with("Origin", "https://pools.example").with("Sec-Fetch-Site", "same-origin");

      assertThat(post(proxied, GROW).status()).isEqualTo(200);
    }

    @Test
    void onlyASmallJsonPostWrites() throws IOException {
      assertRefused(
          post(operator.with("Content-Type", "text/plain"), GROW), 415, "application/json");
      assertRefused(post(operator, GROW + " ".repeat(Routes.MAX_BODY_BYTES)), 413, "16,384 bytes");
      assertRefused(post(operator, "[".repeat(10_000)), 400, "not valid JSON");
      assertRefused(operator.get("/api/pools/" + pool.id() + "/settings"), 405, "Use POST");
      assertRefused(operator.send("DELETE", "/api/pools/" + pool.id(), ""), 405, "Use GET");
    }
  }

  @Nested
  class Settings {
    @Test
    void addressBeyondLoopbackIsRefusedWithoutAToken() {
      // The port is taken, so that nothing would listen there even if the check were lost.
      int port = console.uri().getPort();

      assertThatIllegalArgumentException()
          .isThrownBy(() -> Console.builder().address("0.0.0.0").port(port).start())
          .withMessageStartingWith("A console on 0.0.0.0 needs a token");
    }

    @Test
    void badSettingIsRefusedByName() {
      Console.Builder builder = Console.builder();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder.port(70_000))
          .withMessage("port must be from 0 to 65535, but was 70000");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder.token("s3cret with spaces"))
          .withMessageStartingWith("token must be")
          .withMessageNotContaining("s3cret");
      assertThatIllegalArgumentException().isThrownBy(() -> builder.token(" "));
      assertThatIllegalArgumentException().isThrownBy(() -> builder.address(" "));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder.allowHost("pools.example:80"))
          .withMessageContaining("no scheme, port or wildcard");
    }
  }
}
