package dev.millrace.reliability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.engine.Engine;
import dev.millrace.testing.ForkedJvm;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Loading classes is nearly all of the time to a JVM's first result, and a lambda costs as much as
 * two or three of them. Only the caller's thread counts, since the others' loads depend on timing.
 * The caller always has to wait for the result, which is the path that loads most.
 */
class FirstResultTest {
  private static final Pattern LOADED = Pattern.compile("(?m)^\\[(\\d+) *] (\\S+) source:");
  private static final String SLOW_TO_START =
      "(java\\.util\\.(logging|regex)|java\\.lang\\.management|com\\.sun\\.jmx\\.mbeanserver\\.Jmx"
          + "|java\\.util\\.Formatter|java\\.lang\\.StackWalker|java\\.lang\\.runtime|jdk\\.jfr\\.internal).*";

  @ParameterizedTest
  @CsvSource({"builder, 168, 2", "constructor, 157, 2", "scheduler, 164, 3"})
  void firstResultLoadsFewClassesAndLambdas(String kind, int maxClasses, int maxLambdas)
      throws Exception {
    List<String> loaded = loadedByCaller(kind);
    List<String> ours =
        loaded.stream()
            .filter(name -> name.startsWith("dev.millrace.") && !name.contains("FirstResultTest"))
            .toList();

    assertThat(ours).contains(Engine.class.getName()).hasSizeLessThanOrEqualTo(maxClasses);
    assertThat(ours)
        .filteredOn(name -> name.contains("$$Lambda"))
        .hasSizeLessThanOrEqualTo(maxLambdas);
    assertThat(loaded).noneMatch(name -> name.matches(SLOW_TO_START));
  }

  private static List<String> loadedByCaller(String kind) throws Exception {
    String log =
        ForkedJvm.run(Program.class, List.of("-Xlog:class+load:stdout:tid"), kind)
            .outputOfSuccess();
    List<MatchResult> fromMain =
        LOADED
            .matcher(log)
            .results()
            .dropWhile(load -> !load.group(2).equals(Program.class.getName()))
            .toList();
    String caller = fromMain.get(0).group(1);
    return fromMain.stream()
        .filter(load -> load.group(1).equals(caller))
        .map(load -> load.group(2))
        .toList();
  }

  static final class Program implements Callable<Integer> {
    private final Thread caller = Thread.currentThread();

    public static void main(String[] arguments) throws Exception {
      ExecutorService pool =
          switch (arguments[0]) {
            case "builder" -> MillraceExecutor.builder("first").autoSize(1, 8).build();
            case "scheduler" -> new MillraceScheduler(1);
            default -> new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
          };
      Runtime.getRuntime().halt(pool.submit(new Program()).get());
    }

    @Override
    public Integer call() {
      while (!(LockSupport.getBlocker(caller) instanceof Future)) {
        Thread.yield();
      }
      return 0;
    }
  }
}
