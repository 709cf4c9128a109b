package dev.millrace.dubbo;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import org.apache.dubbo.common.threadpool.manager.ExecutorRepository;

/**
 * A pool that stays retuned while Dubbo exports services.
 *
 * <p>For each further service on a port, Dubbo calls the setters with the URL's {@code threads}
 * again, and a setter overrules every source of settings. So those calls are ignored for as long as
 * they only repeat the size that the pool was built with.
 */
final class DubboExecutor extends MillraceExecutor {
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private final int builtWith;

  /** Set by any thread on which Dubbo asks for another size, and never cleared. */
  private volatile boolean resizedByDubbo;

  DubboExecutor(ExecutorBuilder builder, int threads) {
    super(builder);
    builtWith = threads;
  }

  @Override
  public void setCorePoolSize(int size) {
    if (!isRepetition(STACK.getCallerClass(), size)) {
      super.setCorePoolSize(size);
    }
  }

  @Override
  public void setMaximumPoolSize(int size) {
    if (!isRepetition(STACK.getCallerClass(), size)) {
      super.setMaximumPoolSize(size);
    }
  }

  private boolean isRepetition(Class<?> caller, int size) {
    if (!ExecutorRepository.class.isAssignableFrom(caller)) {
      return false;
    }
    if (size != builtWith) {
      resizedByDubbo = true;
    }
    return !resizedByDubbo;
  }
}
