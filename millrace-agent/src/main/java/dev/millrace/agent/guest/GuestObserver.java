package dev.millrace.agent.guest;

import dev.millrace.agent.support.EarlyEvents;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskFailure;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stands in a guest's pool for its {@code PoolObserver}, and passes each event on to ours. */
final class GuestObserver implements InvocationHandler {
  private final EarlyEvents events;

  GuestObserver(EarlyEvents events) {
    this.events = events;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) {
    return switch (method.getName()) {
      case "equals" -> proxy == arguments[0];
      case "hashCode" -> System.identityHashCode(proxy);
      case "toString" -> "Millrace's agent";
      default -> {
        try {
          pass(method.getName(), arguments);
        } catch (RuntimeException otherVersion) {
          // The event is lost. The guest would give this to the application's handler.
        }
        yield null;
      }
    };
  }

  private void pass(String event, Object[] arguments) {
    PoolObserver ours = events.observer();
    switch (event) {
      case "taskWaited" ->
          ours.taskWaited((long) arguments[0], (int) arguments[1], kind(arguments));
      case "taskRan" -> ours.taskRan((long) arguments[0], (int) arguments[1], kind(arguments));
      case "taskFailed" -> ours.taskFailed(GuestValues.copy(arguments[0], TaskFailure.class));
      case "settingsChanged" ->
          ours.settingsChanged(GuestValues.copyAll(arguments[0], SettingsChange.class));
      default -> {} // The watched pool notices the end for itself.
    }
  }

  private static Supplier<String> kind(Object[] arguments) {
    return arguments.length > 2 && arguments[2] instanceof Supplier<?> kind
        ? () -> String.valueOf(kind.get())
        : () -> "(other)"; // Its version has no kinds.
  }
}
