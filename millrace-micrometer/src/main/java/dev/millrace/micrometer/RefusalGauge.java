package dev.millrace.micrometer;

import dev.millrace.PoolRegistry;
import dev.millrace.stats.Subscription;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;

/**
 * The gauge of how many sources of settings this JVM has refused. It does not name them: a source's
 * name is free text, which may differ on each host or be a URL with a password.
 *
 * <p>Invariant: it is in a registry exactly while some binder with those tags is bound to that.
 */
final class RefusalGauge {
  private static final String DESCRIPTION = "Sources whose latest settings were refused";

  private record Key(MeterRegistry registry, Tags tags) {}

  /** Guarded by itself, as is each gauge's count of binders. */
  private static final Map<Key, RefusalGauge> REGISTERED = new HashMap<>();

  private final Key key;
  private final MeterSet meters;
  private int binders;

  private RefusalGauge(Key key) {
    this.key = key;
    meters = new MeterSet(key.registry());
    meters.add(
        DESCRIPTION,
        Gauge.builder("millrace.settings.refused", RefusalGauge::refusedSources)
                .tags(key.tags())
                .description(DESCRIPTION)
            ::register);
  }

  /** Publishes the gauge until the result is closed, which must be done only once. */
  static Subscription join(MeterRegistry registry, Tags tags) {
    synchronized (REGISTERED) {
      RefusalGauge gauge = REGISTERED.computeIfAbsent(new Key(registry, tags), RefusalGauge::new);
      gauge.binders++;
      return gauge::leave;
    }
  }

  private void leave() {
    synchronized (REGISTERED) {
      if (--binders == 0) {
        REGISTERED.remove(key);
        meters.removeAll();
      }
    }
  }

  private static long refusedSources() {
    return PoolRegistry.sources().stream().filter(source -> source.refusal().isPresent()).count();
  }
}
