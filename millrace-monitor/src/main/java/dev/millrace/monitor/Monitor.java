package dev.millrace.monitor;

import static java.util.Objects.requireNonNull;

import dev.millrace.ManagedPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.delivery.Receiver;
import dev.millrace.monitor.internal.delivery.Receivers;
import dev.millrace.monitor.internal.delivery.WebhookSender;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.support.Lazy;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads every pool in the {@link dev.millrace.PoolRegistry}, watched JDK pools too, present and
 * future: keeps its recent history, and raises the alarms that its settings describe.
 *
 * <p>A monitor keeps no pool alive, and forgets one as soon as it terminates. Its threads are
 * daemons. One monitor is enough for a JVM; each further one sends its own notices.
 *
 * <pre>{@code
 * Monitor monitor = Monitor.builder().onAlarm(notice -> System.err.println(notice)).start();
 * System.out.println(monitor.activeAlarms());
 * monitor.close(); // When the application stops.
 * }</pre>
 */
public final class Monitor implements AutoCloseable {
  private final Receivers receivers;
  private final Sampler sampler;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Monitor(Builder builder) {
    String given = builder.instance;
    // The default looks up the host's name, which can block for seconds.
    Supplier<String> instance =
        new Lazy<>(() -> given != null ? given : ManagementFactory.getRuntimeMXBean().getName());
    receivers = new Receivers(builder.receivers());
    sampler =
        new Sampler(
            instance, builder.interval, builder.history, receivers::send, builder.nanoClock);
  }

  /**
   * Starts a monitor that reads the pools every second, keeps ten minutes of history, and logs its
   * alarms.
   *
   * @return the running monitor, which the caller must close
   */
  public static Monitor start() {
    return builder().start();
  }

  /** {@return a builder, for a monitor with more receivers or other settings} */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Gets a pool's recent readings. Of a stretch of equal readings, only the first and the last are
   * there.
   *
   * @param pool one of Millrace's own pools
   * @return the readings, oldest first; none once the pool has terminated
   */
  public List<Reading> history(ManagedPool pool) {
    MonitoredPool monitored = sampler.find(pool.id());
    return monitored == null
        ? List.of()
        : monitored.history.after(Long.MIN_VALUE).stream().map(Reading::of).toList();
  }

  /**
   * {@return the alarms that were up at the last reading, oldest first, and none once the monitor
   * is closed} Each is a {@code RAISED} notice with the time at which the alarm went up, and with
   * what was last measured. An alarm that its quiet period keeps from being announced is there too.
   */
  public List<AlarmNotice> activeAlarms() {
    return sampler.activeAlarms().stream().map(AlarmNotice::of).toList();
  }

  Sampler sampler() {
    return sampler;
  }

  Receivers receivers() {
    return receivers;
  }

  /**
   * Stops watching. Notices that are on their way get two seconds to arrive. Alarms that are up are
   * not cleared.
   */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      sampler.close();
      receivers.close();
    }
  }

  /**
   * The settings of a monitor. Those of an alarm are part of its pool's settings, under keys such
   * as {@code alarms.queue-full.threshold}. A null argument throws {@link NullPointerException}.
   */
  public static final class Builder {
    private static final Duration MIN_INTERVAL = Duration.ofMillis(10);
    private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);
    private static final int MAX_READINGS = 100_000;
    private static final int LOG_LINES_PER_MINUTE = 100;

    private final List<Consumer<? super AlarmNotice>> listeners = new ArrayList<>();
    private final List<Webhook> webhooks = new ArrayList<>();
    private boolean logAlarms = true;
    private @Nullable String instance;
    private Duration interval = Duration.ofSeconds(1);
    private Duration history = Duration.ofMinutes(10);
    private LongSupplier nanoClock = System::nanoTime;

    private Builder() {}

    /**
     * Adds a listener for alarms that are raised or cleared.
     *
     * @param listener called with every notice, in order, on a thread of its own, so it may block
     *     or throw. If it falls 1,000 notices behind, the oldest are dropped.
     * @return this builder
     */
    public Builder onAlarm(Consumer<? super AlarmNotice> listener) {
      listeners.add(requireNonNull(listener, "listener"));
      return this;
    }

    /**
     * Adds a webhook. Like a listener, it has a thread and room for 1,000 notices.
     *
     * @param webhook where to post each notice, and in which format
     * @return this builder
     */
    public Builder webhook(Webhook webhook) {
      webhooks.add(requireNonNull(webhook, "webhook"));
      return this;
    }

    /**
     * Sets whether notices go to the logger {@code dev.millrace}.
     *
     * @param logAlarms true by default
     * @return this builder
     */
    public Builder logAlarms(boolean logAlarms) {
      this.logAlarms = logAlarms;
      return this;
    }

    /**
     * Names this process in notices and in the console.
     *
     * @param name one short line; {@code pid@host} by default
     * @return this builder
     * @throws IllegalArgumentException if it is blank, too long or more than one line
     */
    public Builder instance(String name) {
      if (requireNonNull(name, "name").isBlank() || !Text.line(name).equals(name)) {
        throw new IllegalArgumentException(
            "instance must be one short line that is not blank, but was \""
                + Text.line(name)
                + "\"");
      }
      this.instance = name;
      return this;
    }

    /**
     * Sets the time between readings.
     *
     * @param interval from 10 ms to a minute; one second by default
     * @return this builder
     * @throws IllegalArgumentException if it is out of range
     */
    public Builder interval(Duration interval) {
      if (interval.compareTo(MIN_INTERVAL) < 0 || interval.compareTo(MAX_INTERVAL) > 0) {
        throw new IllegalArgumentException(
            "interval must be from 10 ms to 1 minute, but was " + interval);
      }
      this.interval = interval;
      return this;
    }

    /**
     * Sets how long readings are kept.
     *
     * @param history from 1 to 100,000 {@linkplain #interval intervals}, which {@link #start}
     *     checks; ten minutes by default
     * @return this builder
     */
    public Builder history(Duration history) {
      this.history = requireNonNull(history, "history");
      return this;
    }

    Builder nanoClock(LongSupplier nanoClock) {
      this.nanoClock = nanoClock;
      return this;
    }

    /**
     * Starts the monitor.
     *
     * @return the running monitor, which the caller must close
     * @throws IllegalArgumentException if the history does not fit the interval
     */
    public Monitor start() {
      // Not multipliedBy: on Java 25 its BigDecimal makes the common ForkJoinPool.
      Duration longest = Duration.ofNanos(interval.toNanos() * MAX_READINGS);
      if (history.compareTo(interval) < 0 || history.compareTo(longest) > 0) {
        throw new IllegalArgumentException(
            "history must be from 1 to %s of %s, but was %s"
                .formatted(Text.count(MAX_READINGS, "interval"), interval, history));
      }
      return new Monitor(this);
    }

    private Map<String, Receiver> receivers() {
      Map<String, Receiver> all = new LinkedHashMap<>();
      if (logAlarms) {
        ThrottledLog log = new ThrottledLog(LOG_LINES_PER_MINUTE);
        all.put("log", Receiver.of(notice -> log.write(levelOf(notice), notice.toString(), null)));
      }
      for (int i = 0; i < listeners.size(); i++) {
        Consumer<? super AlarmNotice> listener = listeners.get(i);
        all.put(
            "listener-" + (i + 1), Receiver.of(notice -> listener.accept(AlarmNotice.of(notice))));
      }
      for (int i = 0; i < webhooks.size(); i++) {
        all.put("webhook-" + (i + 1), webhooks.get(i).sender(WebhookSender.TIMEOUT));
      }
      return all;
    }

    private static Level levelOf(Notice notice) {
      boolean trouble = Health.given(notice.kind()) != Health.HEALTHY;
      return trouble && notice.state() == Notice.State.RAISED ? Level.WARNING : Level.INFO;
    }
  }
}
