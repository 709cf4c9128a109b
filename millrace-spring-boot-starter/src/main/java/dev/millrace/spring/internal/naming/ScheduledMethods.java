package dev.millrace.spring.internal.naming;

import dev.millrace.spi.CurrentTask;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/**
 * Spring's processor of {@code @Scheduled}, whose tasks are named after their methods and count
 * their failures.
 *
 * <p>A scheduler, or a proxy round it, is given the same types as without us, since libraries such
 * as ShedLock look for the method in them.
 */
public final class ScheduledMethods extends ScheduledAnnotationBeanPostProcessor {
  private final NamingRegistrar registrar;

  /** Creates the processor. */
  public ScheduledMethods() {
    this(new NamingRegistrar());
  }

  private ScheduledMethods(NamingRegistrar registrar) {
    super(registrar);
    this.registrar = registrar;
  }

  @Override
  protected void processScheduled(Scheduled scheduled, Method method, Object bean) {
    registrar.naming(
        MethodNames.of(bean, method), () -> super.processScheduled(scheduled, method, bean));
  }

  @Override
  protected Runnable createRunnable(Object target, Method method, @Nullable String qualifier) {
    Runnable springs = super.createRunnable(target, method, qualifier);
    return springs instanceof ScheduledMethodRunnable job
        ? new Job(job, MethodNames.of(target, method))
        : springs;
  }

  /** Runs Spring's own, which has the observation registry. */
  private static final class Job extends ScheduledMethodRunnable {
    private final ScheduledMethodRunnable springs;
    private final String name;

    Job(ScheduledMethodRunnable springs, String name) {
      super(springs.getTarget(), springs.getMethod());
      this.springs = springs;
      this.name = name;
    }

    @Override
    public @Nullable String getQualifier() {
      return springs.getQualifier();
    }

    /**
     * It enters its kind too, since a scheduler may hand each run to a pool from its own thread.
     */
    @Override
    @SuppressWarnings("try") // The scope is there to be closed.
    public void run() {
      try (var scope = CurrentTask.enter(name)) {
        HandledTask.run(springs);
      }
    }
  }
}
