package dev.millrace.bench.routes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.bench.routes.Calls.Call;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Calls one route at random times, whether or not the earlier calls have been answered. Each call
 * has a connection of its own, and ends when the server closes that.
 *
 * <p>It is one thread on a selector. The JDK's client, on the server's two cores, falls seconds
 * behind at this rate while its code is cold.
 */
final class Callers implements Callable<List<Call>> {
  static final int GIVE_UP_SECONDS = 10;

  private static final Pattern STATUS = Pattern.compile("HTTP/1.1 (\\d{3})");

  private final InetSocketAddress server;
  private final byte[] request;
  private final int perSecond;
  private final long start;
  private final int seconds;
  private final List<Call> ended = new ArrayList<>();

  /** The run starts at the given {@code nanoTime}. */
  Callers(String url, int perSecond, long start, int seconds) {
    URI route = URI.create(url);
    server = new InetSocketAddress(route.getHost(), route.getPort());
    request =
        "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n"
            .formatted(route.getPath(), route.getAuthority())
            .getBytes(US_ASCII);
    this.perSecond = perSecond;
    this.start = start;
    this.seconds = seconds;
  }

  @Override
  public List<Call> call() throws IOException {
    // The same timetable for every application.
    Random gaps = new Random(perSecond);
    Queue<Exchange> open = new ArrayDeque<>();
    try (Selector selector = Selector.open()) {
      double due = 0;
      while (due < seconds || !open.isEmpty()) {
        for (; due < seconds && due <= now(); due += gaps.nextExponential() / perSecond) {
          open.add(new Exchange(due, selector));
        }
        selector.select(key -> ((Exchange) key.attachment()).proceed(), 1);
        while (!open.isEmpty() && open.element().isOver()) {
          open.remove().end(Calls.UNANSWERED);
        }
      }
    }
    return ended;
  }

  private double now() {
    return (double) (System.nanoTime() - start) / 1e9;
  }

  private final class Exchange {
    private final double due;
    private final SocketChannel channel = SocketChannel.open();
    private final SelectionKey key;
    private final ByteBuffer unsent = ByteBuffer.wrap(request);
    private final ByteBuffer response = ByteBuffer.allocate(1024);

    Exchange(double due, Selector selector) throws IOException {
      this.due = due;
      channel.configureBlocking(false);
      int next = channel.connect(server) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT;
      key = channel.register(selector, next, this);
    }

    boolean isOver() {
      return !channel.isOpen() || now() - due > GIVE_UP_SECONDS;
    }

    void proceed() {
      try {
        if (!channel.finishConnect()) {
          return;
        }
        if (unsent.hasRemaining()) {
          channel.write(unsent);
          key.interestOps(unsent.hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
        } else if (channel.read(response) < 0) {
          Matcher status = STATUS.matcher(US_ASCII.decode(response.flip()));
          end(status.lookingAt() ? Integer.parseInt(status.group(1)) : Calls.UNANSWERED);
        }
      } catch (IOException droppedByTheServer) {
        end(Calls.UNANSWERED);
      }
    }

    /** Only the first call counts. */
    void end(int status) {
      if (channel.isOpen()) {
        ended.add(new Call(due, now(), status));
        try {
          channel.close();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
