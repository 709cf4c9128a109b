package dev.millrace.engine;

import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A change of one pool's settings that {@link Tuning} has planned, and that cannot fail. */
public final class Change {
  private final Engine engine;
  private final Setup before;
  private final Setup wanted;
  private final String source;

  private final Runnable onCommit;

  /** Code may call a setter too often for the log, and for the sizer to look each time. */
  private final boolean bySetter;

  // What commit() found in force, which self-sizing may have moved since the plan.
  private Sizes sizesBefore;
  private int eagerBefore;

  private Change(
      Engine engine,
      Setup before,
      Setup wanted,
      String source,
      Runnable onCommit,
      boolean bySetter) {
    this.engine = engine;
    this.before = before;
    this.wanted = wanted;
    this.source = source;
    this.onCommit = onCommit;
    this.bySetter = bySetter;
    this.sizesBefore = before.sizes;
  }

  static Change bySetter(Engine engine, Setup before, Setup wanted) {
    return new Change(engine, before, wanted, "code", () -> {}, true);
  }

  static Change bySource(
      Engine engine, Setup before, Setup wanted, String source, Runnable onCommit) {
    return new Change(engine, before, wanted, source, onCommit, false);
  }

  /** Under the lock: puts it into force. */
  public void commit() {
    // Room is added first and taken last, so that no task is refused which both the old and the
    // new settings would take.
    if (wanted.queueCapacity > before.queueCapacity) {
      engine.queue.setCapacity(wanted.queueCapacity);
    }
    eagerBefore = engine.crew.eagerLimit();
    // Under the sizer's monitor, or a step in between would judge the new mode by the old sizes.
    synchronized (engine.sizer) {
      sizesBefore =
          engine.crew.publish(
              wanted.sizes.withAutoLimit(engine.sizer.adopt(wanted)), wanted.growth);
    }
    engine.overflow.setHandler(wanted.handler);
    engine.admission.queueTimeoutNanos = wanted.queueTimeoutNanos;
    engine.runner.runTimeoutNanos = wanted.runTimeoutNanos;
    if (wanted.queueCapacity < before.queueCapacity) {
      engine.queue.setCapacity(wanted.queueCapacity);
    }
    onCommit.run();
  }

  /** After the lock: brings the workers into line, and tells and returns what changed. */
  public List<SettingsChange> carryOut() {
    FlightEvents.resize(engine, sizesBefore, engine.crew.sizes(), source);
    engine.crew.conform(eagerBefore);
    if (!bySetter || wanted.queueCapacity != before.queueCapacity) {
      engine.sizer.reconsider();
    }
    if (bySetter && engine.audience.observers.current().isEmpty()) {
      return List.of();
    }
    List<SettingsChange> changes = describe();
    if (!bySetter) {
      changes.forEach(change -> engine.log.info("changed " + change + "."));
    }
    if (!changes.isEmpty()) {
      engine.audience.tell(observer -> observer.settingsChanged(changes));
    }
    return changes;
  }

  private List<SettingsChange> describe() {
    Preload.beforeFirstUse(PoolSettings.class);
    Map<String, String> from = SetupSettings.read(before).asMap();
    List<SettingsChange> changes = new ArrayList<>();
    SetupSettings.read(wanted)
        .asMap()
        .forEach(
            (key, to) -> {
              String old = from.getOrDefault(key, to);
              if (!old.equals(to)) {
                changes.add(new SettingsChange(engine.name, key, old, to, source));
              }
            });
    return List.copyOf(changes);
  }
}
