package dev.millrace.spring;

import java.util.concurrent.Callable;

/** Tells where code runs. */
final class Where {
  /** Returns the thread's name, with " on Millrace" behind it if it is a worker of ours. */
  static final Callable<String> AM_I = Where::now;

  private Where() {}

  static String now() {
    boolean ours =
        StackWalker.getInstance()
            .walk(all -> all.anyMatch(it -> it.getClassName().startsWith("dev.millrace.engine.")));
    return Thread.currentThread().getName() + (ours ? " on Millrace" : "");
  }
}
