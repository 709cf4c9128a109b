package dev.millrace.engine.kind;

import dev.millrace.engine.report.TaskKind;
import dev.millrace.internal.support.Text;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives a pool's kinds names that read like source, and that differ. The monitor guards them. */
final class KindNames {
  private static final int MAX_FRAMES = 32;

  private final Set<String> taken = new HashSet<>();

  /** Describes a kind whose name is given. */
  TaskKind.Describer fixed(String name) {
    return new Describer(name, null, 0);
  }

  /** Describes a lane, which always has its own name. No other kind is given that from now on. */
  synchronized TaskKind.Describer reserved(String name) {
    taken.add(name);
    return new Describer(name, null, 0) {
      @Override
      public String name(List<StackTraceElement> submitter) {
        return name;
      }
    };
  }

  /** Describes the tasks that a method submits. */
  TaskKind.Describer ofSite(String className, String method, int line) {
    return new Describer(methodName(className, method), null, line);
  }

  /** Describes a class. One with no name of its own takes that of the method that submits it. */
  TaskKind.Describer ofClass(String className) {
    int lambda = className.indexOf("$$Lambda");
    int dollar = className.lastIndexOf('$');
    boolean anonymous =
        dollar > 0 && dollar + 1 < className.length() && isDigit(className.charAt(dollar + 1));
    if (lambda > 0 || anonymous) {
      String host = className.substring(0, lambda > 0 ? lambda : dollar);
      return new Describer(simpleName(host) + (lambda > 0 ? " (lambda)" : " (inner)"), host, 0);
    }
    return fixed(simpleName(className));
  }

  synchronized void release(String name) {
    taken.remove(name);
  }

  private synchronized String unique(String name, int line) {
    String free = taken.contains(name) && line > 0 ? name + ":" + line : name;
    for (int i = 2; !taken.add(free); i++) {
      free = name + " #" + i;
    }
    return free;
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  /** Turns {@code com.shop.Orders$Bill} into {@code Orders.Bill}. */
  private static String simpleName(String className) {
    int generated = className.indexOf("$$");
    String source = generated > 0 ? className.substring(0, generated) : className;
    return source.substring(source.lastIndexOf('.') + 1).replace('$', '.');
  }

  /** Names a method, and the body of a lambda after the method that it stands in. */
  private static String methodName(String className, String method) {
    int end = method.indexOf('$', "lambda$".length());
    boolean inLambda = method.startsWith("lambda$") && end > 0;
    return simpleName(className)
        + "."
        + (inLambda ? method.substring("lambda$".length(), end) : method);
  }

  private class Describer implements TaskKind.Describer {
    private final String name;
    private final @Nullable String hostClass;
    private final int line;

    Describer(String name, @Nullable String hostClass, int line) {
      this.name = name;
      this.hostClass = hostClass;
      this.line = line;
    }

    @Override
    public String name(List<StackTraceElement> submitter) {
      for (StackTraceElement frame : submitter) {
        if (frame.getClassName().equals(hostClass)) {
          String method = methodName(frame.getClassName(), frame.getMethodName());
          return unique(Text.oneLine(method), frame.getLineNumber());
        }
      }
      return unique(Text.oneLine(name), line);
    }

    @Override
    public List<StackTraceElement> submitter(Throwable captured) {
      List<StackTraceElement> frames = Arrays.asList(captured.getStackTrace());
      int first = 0;
      while (first < frames.size() && CallSites.isOurs(frames.get(first).getClassName())) {
        first++;
      }
      return List.copyOf(frames.subList(first, Math.min(first + MAX_FRAMES, frames.size())));
    }
  }
}
