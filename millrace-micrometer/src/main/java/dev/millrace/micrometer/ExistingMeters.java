package dev.millrace.micrometer;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The standard meters that a registry had before a binder was bound to it. Spring Boot, for one,
 * publishes its own executors first, and Micrometer warns of a gauge that is registered twice.
 *
 * <p>Finding a meter means going through all of them, so it is done once, for the pools that exist
 * at that moment, and not each time that one of Millrace's own is made.
 */
final class ExistingMeters implements AutoCloseable {
  private volatile Map<String, List<Meter.Id>> byPool;

  ExistingMeters(MeterRegistry registry) {
    byPool =
        registry.getMeters().stream()
            .map(Meter::getId)
            .filter(id -> id.getName().startsWith("executor."))
            .collect(groupingBy(id -> String.valueOf(id.getTag("name"))));
  }

  /** Returns the names of those that have these tags, and maybe the registry's common ones. */
  Set<String> namesFor(String pool, Tags tags) {
    return byPool.getOrDefault(pool, List.of()).stream()
        .filter(id -> tags.stream().allMatch(id.getTags()::contains))
        .map(Meter.Id::getName)
        .collect(toSet());
  }

  /** Forgets them, since they may be gone by the time that a later pool is made. */
  @Override
  public void close() {
    byPool = Map.of();
  }
}
