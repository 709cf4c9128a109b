package dev.millrace.micrometer;

import dev.millrace.policy.ContextPropagator;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.Objects;

/**
 * Carries what Micrometer's context-propagation knows of, such as the current observation and its
 * trace, from a submitter to its task. Give it to a builder's {@code context}.
 *
 * <p>The task sees exactly what its submitter had: a value that the submitter lacked is cleared for
 * the task. Afterwards the thread has what it had before.
 *
 * <pre>{@code
 * MillraceExecutor pool =
 *     MillraceExecutor.builder("orders")
 *         .context(new MicrometerContext())
 *         .context(MicrometerContext.mdc())
 *         .build();
 * }</pre>
 */
public final class MicrometerContext implements ContextPropagator {
  private final ContextSnapshotFactory snapshots;

  /**
   * Makes a propagator of every thread-local in the global {@link ContextRegistry}, also of those
   * that are registered later. SLF4J's MDC is not among them by default; see {@link #mdc}.
   */
  public MicrometerContext() {
    this(ContextRegistry.getInstance());
  }

  /**
   * Makes a propagator of the thread-locals in one registry.
   *
   * @param registry used in place of the global one
   */
  public MicrometerContext(ContextRegistry registry) {
    snapshots =
        ContextSnapshotFactory.builder()
            .contextRegistry(Objects.requireNonNull(registry, "registry"))
            .clearMissing(true)
            .build();
  }

  /** {@return a propagator of SLF4J's whole MDC, and of nothing else} It needs SLF4J. */
  public static MicrometerContext mdc() {
    return new MicrometerContext(
        new ContextRegistry().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor()));
  }

  @Override
  public Snapshot capture() {
    ContextSnapshot captured = snapshots.captureAll();
    return () -> captured.setThreadLocals()::close;
  }
}
