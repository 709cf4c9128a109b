package dev.millrace.spring;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.EnumerablePropertySource;

/** A property source that changes in silence, as a config client's does. */
final class LiveProperties extends EnumerablePropertySource<Object> {
  private final AtomicInteger polls = new AtomicInteger();
  private volatile Map<String, String> values = Map.of();

  LiveProperties(String... lines) {
    super("live", new Object());
    set(lines);
  }

  /** Replaces all properties, each given as {@code key=value}. */
  void set(String... lines) {
    values =
        Arrays.stream(lines)
            .map(line -> line.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** Adds it to an application, which polls it often. */
  App addTo(App app) {
    return app.set("millrace.settings.poll-interval=5ms")
        .prepare(context -> context.getEnvironment().getPropertySources().addFirst(this));
  }

  /** Waits until the starter has had every chance to act on the present properties. */
  void awaitPolls() throws InterruptedException {
    // One poll asks for the names a few times, and for each key and placeholder again.
    int enough = polls.get() + 200;
    BootTest.await(() -> polls.get() >= enough);
  }

  @Override
  public String[] getPropertyNames() {
    if (Thread.currentThread().getName().equals("millrace-environment")) {
      polls.incrementAndGet();
    }
    return values.keySet().toArray(String[]::new);
  }

  @Override
  public @Nullable Object getProperty(String name) {
    return values.get(name);
  }
}
