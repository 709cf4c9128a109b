package dev.millrace.micrometer;

import dev.millrace.micrometer.internal.PoolGroup;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/**
 * Keeps each {@link CommonMeter} of a group in a registry for as long as some pool of the group has
 * it. Guarded by the lock of {@link SharedMeters}.
 */
final class CommonMeters {
  private final MeterSet meters;
  private final Tags tags;
  private final PoolGroup pools;
  private final Map<CommonMeter, Integer> users = new EnumMap<>(CommonMeter.class);
  private final Map<CommonMeter, Meter> registered = new EnumMap<>(CommonMeter.class);

  CommonMeters(MeterRegistry registry, Tags tags, PoolGroup pools) {
    this.meters = new MeterSet(registry);
    this.tags = tags;
    this.pools = pools;
  }

  /**
   * Registers those that are new. Even if the registry throws, {@link #release} undoes it.
   *
   * @param taken the names that other code has already registered
   */
  void acquire(Set<CommonMeter> wanted, Set<String> taken) {
    wanted.forEach(each -> users.merge(each, 1, Integer::sum));
    for (CommonMeter each : wanted) {
      if (users.getOrDefault(each, 0) == 1 && !taken.contains(each.meterName)) {
        meters
            .add(each.description, registry -> each.register(registry, tags, pools))
            .ifPresent(meter -> registered.put(each, meter));
      }
    }
  }

  void release(Set<CommonMeter> unwanted) {
    for (CommonMeter each : unwanted) {
      Meter last = users.merge(each, -1, Integer::sum) == 0 ? registered.remove(each) : null;
      if (last != null) {
        meters.remove(last);
      }
    }
  }
}
