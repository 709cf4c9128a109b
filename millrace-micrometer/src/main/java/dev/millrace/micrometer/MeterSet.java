package dev.millrace.micrometer;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The meters that we put into a registry and must take out again. Thread-safe. */
final class MeterSet {
  private final MeterRegistry registry;

  // Guarded by this.
  private final List<Meter> owned = new ArrayList<>();
  private boolean removed;

  MeterSet(MeterRegistry registry) {
    this.registry = registry;
  }

  /**
   * Registers a meter, and returns it if it is ours. If other code, such as Micrometer's binder for
   * a JDK pool, has a meter of that name and tags, the registry returns that one. We recognize it
   * by its different description, and neither record to it nor remove it.
   */
  synchronized <M extends Meter> Optional<M> add(
      String description, Function<MeterRegistry, M> register) {
    if (removed) {
      return Optional.empty();
    }
    M meter = register.apply(registry);
    if (!description.equals(meter.getId().getDescription())) {
      return Optional.empty();
    }
    owned.add(meter);
    return Optional.of(meter);
  }

  synchronized void remove(Meter meter) {
    if (owned.remove(meter)) {
      registry.remove(meter);
    }
  }

  /** Removes all, and refuses later ones. */
  synchronized void removeAll() {
    removed = true;
    owned.forEach(registry::remove);
    owned.clear();
  }
}
