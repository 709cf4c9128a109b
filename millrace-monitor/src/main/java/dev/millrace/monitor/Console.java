package dev.millrace.monitor;

import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.monitor.internal.console.Access;
import dev.millrace.monitor.internal.console.Assets;
import dev.millrace.monitor.internal.console.RequestThreads;
import dev.millrace.monitor.internal.console.Routes;
import dev.millrace.monitor.internal.support.DaemonPools;
import dev.millrace.monitor.internal.support.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A web page that shows every pool in the JVM, served by the JDK's HTTP server.
 *
 * <p>By default it listens on loopback and is read-only. With a {@linkplain Builder#token token},
 * all its data needs that token, and whoever has it can change settings and interrupt a task. It
 * does not keep the JVM alive.
 *
 * <pre>{@code
 * try (Console console = Console.start(0)) {
 *   System.out.println("Open " + console.uri() + ", and press Enter to stop.");
 *   System.in.read();
 * }
 * }</pre>
 */
public final class Console implements AutoCloseable {
  private static final String STARTER = "millrace-console-start";

  private final HttpServer server;
  private final RequestThreads threads;
  private final @Nullable Monitor ownMonitor;
  private final URI uri;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Console(Builder builder) {
    Assets assets = new Assets();
    // The server's own threads inherit from the one that makes it, and from the one that starts it.
    server =
        DaemonPools.call(STARTER, () -> bind(new InetSocketAddress(builder.address, builder.port)));
    uri = uriOf(builder.address, server.getAddress().getPort());
    Monitor monitor = builder.monitor != null ? builder.monitor : Monitor.start();
    ownMonitor = builder.monitor != null ? null : monitor;
    threads = new RequestThreads(builder.requestTimeLimit);
    server.setExecutor(threads);
    server.createContext(
        "/", new Routes(monitor.sampler(), new Access(builder.hosts, builder.token), assets));
    DaemonPools.run(STARTER, server::start);
  }

  /**
   * Starts a read-only console on loopback, with a monitor of its own that logs alarms.
   *
   * @param port from 1 to 65535, or 0 for any that is free
   * @return the running console, which the caller must close
   * @throws IllegalArgumentException if the port is out of range
   * @throws UncheckedIOException if it cannot listen there, as when the port is taken
   */
  public static Console start(int port) {
    return builder().port(port).start();
  }

  /** {@return a builder, for a console with a token, another address or an existing monitor} */
  public static Builder builder() {
    return new Builder();
  }

  /** {@return the address to open in a browser on this machine} It never holds the token. */
  public URI uri() {
    return uri;
  }

  /** Stops serving and frees the port. It closes the monitor only if the console started it. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      server.stop(0);
      threads.close();
      if (ownMonitor != null) {
        ownMonitor.close();
      }
    }
  }

  /** {@return the address} */
  @Override
  public String toString() {
    return "Console at " + uri;
  }

  private static HttpServer bind(InetSocketAddress address) {
    try {
      return HttpServer.create(address, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(
          "The console cannot listen on %s port %s: %s"
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
  }

  private static URI uriOf(InetAddress bound, int port) {
    InetAddress address = bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound;
    String host = address.getHostAddress();
    return URI.create(
        "http://" + (address instanceof Inet6Address ? "[" + host + "]" : host) + ":" + port + "/");
  }

  /**
   * The settings of a console. A null argument throws {@link NullPointerException}.
   *
   * <pre>{@code
   * Console startConsole(Monitor monitor, String token) {
   *   return Console.builder().port(9090).token(token).monitor(monitor).start();
   * }
   * }</pre>
   */
  public static final class Builder {
    private static final int MAX_PORT = 65_535;

    private final Set<String> hosts = new HashSet<>();
    private InetAddress address = InetAddress.getLoopbackAddress();
    private int port;
    private @Nullable String token;
    private @Nullable Monitor monitor;
    private Duration requestTimeLimit = Duration.ofSeconds(15);

    private Builder() {}

    /**
     * Sets the port to listen on.
     *
     * @param port from 0 to 65535. The default, 0, takes any that is free.
     * @return this builder
     * @throws IllegalArgumentException if it is out of range
     */
    public Builder port(int port) {
      if (port < 0 || port > MAX_PORT) {
        throw new IllegalArgumentException("port must be from 0 to 65535, but was " + port);
      }
      this.port = port;
      return this;
    }

    /**
     * Sets the address to listen on.
     *
     * @param address loopback by default; any other needs a {@link #token}
     * @return this builder
     */
    public Builder address(InetAddress address) {
      this.address = requireNonNull(address, "address");
      return this;
    }

    /**
     * Sets the address to listen on. By default that is loopback; any other needs a {@link #token}.
     *
     * @param address an IP address such as {@code 0.0.0.0}, or a name, which is resolved now and is
     *     also {@linkplain #allowHost allowed}
     * @return this builder
     * @throws IllegalArgumentException if it is blank or cannot be resolved
     */
    public Builder address(String address) {
      if (requireNonNull(address, "address").isBlank()) {
        throw new IllegalArgumentException("address must not be blank");
      }
      try {
        this.address = InetAddress.getByName(address.strip());
      } catch (UnknownHostException e) {
        throw new IllegalArgumentException(
            "address must be an IP address or a known name, but was \"" + Text.line(address) + "\"",
            e);
      }
      hosts.add(address.strip().toLowerCase(Locale.ROOT));
      return this;
    }

    /**
     * Sets the secret that opens the console and lets its holder change settings and interrupt
     * tasks. By default there is none, and the console is read-only.
     *
     * @param token a long random text. White space around it is ignored, so that it can come
     *     straight from a file.
     * @return this builder
     * @throws IllegalArgumentException if it is blank, or is not printable ASCII without spaces
     */
    public Builder token(String token) {
      if (!requireNonNull(token, "token").strip().matches("[!-~]+")) {
        throw new IllegalArgumentException(
            "token must be printable ASCII without spaces, and not empty");
      }
      this.token = token.strip();
      return this;
    }

    /**
     * Adds a name, or an address, under which browsers reach the console. It always answers to
     * {@code localhost} and to the address that it listens on.
     *
     * @param host as in a URL, without a port: {@code pools.example.com} or {@code [2001:db8::1]}
     * @return this builder
     * @throws IllegalArgumentException if it is blank, or has a scheme, a port or a wildcard
     */
    public Builder allowHost(String host) {
      String name = requireNonNull(host, "host").strip().toLowerCase(Locale.ROOT);
      if (!Access.HOST.matcher(name).matches()) {
        throw new IllegalArgumentException(
            "allowHost takes a name or an address, with no scheme, port or wildcard, but was \""
                + Text.line(host)
                + "\"");
      }
      hosts.add(name);
      return this;
    }

    /**
     * Shows an existing monitor. By default the console starts one of its own.
     *
     * @param monitor a running monitor, which stays the caller's to close
     * @return this builder
     */
    public Builder monitor(Monitor monitor) {
      this.monitor = requireNonNull(monitor, "monitor");
      return this;
    }

    Builder requestTimeLimit(Duration limit) {
      this.requestTimeLimit = limit;
      return this;
    }

    /**
     * Starts the console.
     *
     * @return the running console, which the caller must close
     * @throws IllegalArgumentException if the address is not loopback and there is no token, or the
     *     monitor is closed
     * @throws UncheckedIOException if it cannot listen there
     */
    public Console start() {
      if (token == null && !address.isLoopbackAddress()) {
        throw new IllegalArgumentException(
            "A console on %s needs a token, because other machines can reach that address"
                .formatted(address.getHostAddress()));
      }
      if (monitor != null && monitor.sampler().isClosed()) {
        throw new IllegalArgumentException("The console's monitor has been closed");
      }
      return new Console(this);
    }
  }
}
