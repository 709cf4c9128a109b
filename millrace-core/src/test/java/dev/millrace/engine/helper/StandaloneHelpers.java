package dev.millrace.engine.helper;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;

import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.testing.Threads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Helper executors and their ticks, with no pool. Their threads must end with the test. */
public final class StandaloneHelpers implements Maintenance.Ticker, AfterEachCallback {
  public final String name = uniqueName();
  public final List<Throwable> errors = new CopyOnWriteArrayList<>();
  public final TerminationGuard guard = new TerminationGuard(new RunState(), () -> {});
  public final Maintenance maintenance = new Maintenance(this);
  public final Helpers helpers = new Helpers(name, guard, maintenance, errors::add, null);

  @Override
  public void tick() {
    if (!helpers.tick()) {
      maintenance.stopIfIdle(false);
    }
  }

  @Override
  public boolean needsTicks() {
    return helpers.tick();
  }

  @Override
  public void flushAtExit() {}

  @Override
  public void afterEach(ExtensionContext context) {
    helpers.close();
    eventually("the helper threads end", () -> Threads.named(name + "-notifier").isEmpty());
  }
}
