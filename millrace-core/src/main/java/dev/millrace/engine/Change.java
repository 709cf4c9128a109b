package dev.millrace.engine;

import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A change of one pool's settings that {@link Tuning} has planned, and that cannot fail. */
public final class Change {
  private final Engine engine;
  private final Setup before;
  private final Setup wanted;
  private final String source;

  /** Null for a setter, which code may call too often for the log. */
  private final @Nullable Runnable remember;

  private Sizes sizesBefore;
  private int eagerBefore;

  Change(Engine engine, Setup before, Setup wanted, String source, @Nullable Runnable remember) {
    this.engine = engine;
    this.sizesBefore = before.sizes;
    this.before = before;
    this.wanted = wanted;
    this.source = source;
    this.remember = remember;
  }

  /** Under the lock: puts it into force. */
  public void commit() {
    // Room is added first and taken last, so that no task is refused which both the old and the
    // new settings would take.
    if (wanted.queueCapacity > before.queueCapacity) {
      engine.queue.setCapacity(wanted.queueCapacity);
    }
    eagerBefore = engine.crew.eagerLimit(engine.crew.sizes());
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

    if (remember != null) {
      remember.run();
    }
  }

  /** After the lock: brings the workers into line, and tells and returns what changed. */
  public List<SettingsChange> carryOut() {
    FlightEvents.resize(engine, sizesBefore, engine.crew.sizes(), source);
    engine.crew.conform(eagerBefore);
    if (remember != null || wanted.queueCapacity != before.queueCapacity) {
      engine.sizer.reconsider();
    }
    if (remember == null && engine.audience.observers.current().isEmpty()) {
      return List.of();
    }
    List<SettingsChange> changes = describe();
    if (remember != null) {
      changes.forEach(change -> engine.log.info("changed " + change + "."));
    }
    if (!changes.isEmpty()) {
      engine.audience.tell(observer -> observer.settingsChanged(changes));
    }
    return changes;
  }

  private List<SettingsChange> describe() {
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
