package dev.millrace.spring.internal.context;

import dev.millrace.ManagedPool;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.properties.EnvironmentSettings;
import dev.millrace.spring.internal.properties.MillraceProperties;
import dev.millrace.spring.internal.properties.PropertiesBinder;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import org.springframework.context.ApplicationContext;

/** Keeps one application context's pools in line with its environment. */
public final class ContextSettings implements AutoCloseable {
  private static final Logger LOG = System.getLogger("dev.millrace");

  private final ApplicationContext context;
  private final Set<String> fixedNames;
  private final Runnable afterChange;
  private final MillraceProperties options;
  private final Tuner tuner;

  // Written under this object's monitor.
  private volatile EnvironmentSettings current;
  private boolean closed;

  /**
   * Reads the environment and applies it, or throws a {@link SettingsException}.
   *
   * @param fixedNames names of pools that keep their spelling, however a key spells them
   * @param afterChange called when start-up is complete, and after each refresh that is applied
   */
  ContextSettings(
      ApplicationContext context,
      Set<String> fixedNames,
      Predicate<ManagedPool> scope,
      Runnable afterChange) {
    this.context = context;
    this.fixedNames = fixedNames;
    this.afterChange = afterChange;
    options = PropertiesBinder.read(context.getEnvironment());
    current = read(Set.of());
    tuner = new Tuner("Spring's environment", scope);
    try {
      apply(current);
    } catch (RuntimeException e) {
      tuner.close();
      throw e;
    }
  }

  private EnvironmentSettings read(Set<String> namesInUse) {
    List<String> names = new ArrayList<>(fixedNames);
    names.addAll(namesInUse);
    String[] executors = context.getBeanNamesForType(Executor.class, true, false);
    return new EnvironmentSettings(context.getEnvironment(), names, List.of(executors));
  }

  private void apply(EnvironmentSettings next) {
    try {
      tuner.apply(next.settings());
    } catch (SettingsException e) {
      throw next.explain(e);
    }
    current = next;
  }

  MillraceProperties options() {
    return options;
  }

  SettingsDocument document() {
    return current.settings();
  }

  boolean hasDefaults() {
    return current.hasDefaults();
  }

  <P extends ManagedPool> P build(Function<Tuner, P> factory) {
    try {
      return factory.apply(tuner);
    } catch (SettingsException e) {
      throw current.explain(e);
    }
  }

  /**
   * If a pool that the application built refuses its settings, that is only logged. Applying them
   * again throws, and so stops the start-up.
   */
  synchronized void started() {
    apply(current);
    afterChange.run();
  }

  /** Retunes all pools from the environment, or logs why not. */
  public synchronized void refresh() {
    if (closed) {
      return;
    }
    try {
      PropertiesBinder.checkUnchanged(options, PropertiesBinder.read(context.getEnvironment()));
      apply(read(document().poolNames()));
      afterChange.run();
    } catch (SettingsException e) {
      LOG.log(Level.ERROR, "The refresh has changed no pool. " + e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    tuner.close();
  }
}
