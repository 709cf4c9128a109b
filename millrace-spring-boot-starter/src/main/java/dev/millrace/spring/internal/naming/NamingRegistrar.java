package dev.millrace.spring.internal.naming;

import dev.millrace.spi.CurrentTask;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.OneTimeTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;

/**
 * Names the task of a {@code @Scheduled} method as it is scheduled. Such a task comes here when its
 * bean is processed, and again once there is a scheduler, so its name is kept in between.
 */
final class NamingRegistrar extends ScheduledTaskRegistrar {
  private final ThreadLocal<@Nullable String> method = new ThreadLocal<>();
  private final Map<Task, String> names = Collections.synchronizedMap(new WeakHashMap<>());

  /** Gives a name to the tasks that the action registers. */
  void naming(String name, Runnable action) {
    String outer = method.get(); // Finding a scheduler may create another bean with such methods.
    method.set(name);
    try {
      action.run();
    } finally {
      method.set(outer);
    }
  }

  @Override
  public @Nullable ScheduledTask scheduleCronTask(CronTask task) {
    return named(task, () -> super.scheduleCronTask(task));
  }

  @Override
  public @Nullable ScheduledTask scheduleFixedRateTask(FixedRateTask task) {
    return named(task, () -> super.scheduleFixedRateTask(task));
  }

  @Override
  public @Nullable ScheduledTask scheduleFixedDelayTask(FixedDelayTask task) {
    return named(task, () -> super.scheduleFixedDelayTask(task));
  }

  @Override
  public @Nullable ScheduledTask scheduleOneTimeTask(OneTimeTask task) {
    return named(task, () -> super.scheduleOneTimeTask(task));
  }

  @SuppressWarnings("try") // The scope is there to be closed.
  private @Nullable ScheduledTask named(Task task, Supplier<@Nullable ScheduledTask> schedule) {
    String name = names.computeIfAbsent(task, unused -> method.get());
    try (var scope = CurrentTask.submitAs(name, null)) {
      return schedule.get();
    }
  }
}
