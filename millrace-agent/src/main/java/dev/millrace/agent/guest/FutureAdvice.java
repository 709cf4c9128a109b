package dev.millrace.agent.guest;

import static net.bytebuddy.matcher.ElementMatchers.named;
import static net.bytebuddy.matcher.ElementMatchers.namedOneOf;

import dev.millrace.agent.hooks.MillraceAgentHooks;
import dev.millrace.agent.support.PrivateFields;
import dev.millrace.agent.weave.JdkClasses;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import net.bytebuddy.asm.Advice;
import org.jspecify.annotations.Nullable;

/**
 * Where {@code CompletableFuture} calls {@link MillraceAgentHooks}: when a future fails, and when a
 * result reaches the application. The advice changes no value, and drops whatever a hook throws.
 */
final class FutureAdvice {
  private static final String FAIL = "completeThrowable";
  private static final String RECOVER = "uniComposeExceptionallyStage";

  /** Their first parameter is a result. The second of a {@code uni} method is the callback. */
  private static final List<String> READERS =
      List.of("reportGet", "reportJoin", "uniHandle", "uniWhenComplete", "uniExceptionally");

  private FutureAdvice() {}

  /** Throws if the JDK lacks a method, since then a failure that is handled would be logged. */
  static ClassDefinition[] patchedFutures() throws IOException, NoSuchMethodException {
    List<String> present =
        Stream.of(CompletableFuture.class.getDeclaredMethods())
            .map(each -> each.getName())
            .toList();
    if (!present.containsAll(READERS) || !present.containsAll(List.of(FAIL, RECOVER))) {
      throw new NoSuchMethodException("This JDK's CompletableFuture is not of a known shape");
    }
    return new ClassDefinition[] {
      JdkClasses.patched(
          CompletableFuture.class,
          Advice.to(Failure.class).on(named(FAIL)),
          Advice.to(Reader.class).on(namedOneOf(READERS.toArray(String[]::new))),
          Advice.to(OwnReader.class).on(namedOneOf(RECOVER, "exceptionNow"))),
      JdkClasses.patched(
          PrivateFields.nested(CompletableFuture.class, "UniComposeExceptionally"),
          Advice.to(Recovery.class).on(named("tryFire")))
    };
  }

  static final class Failure {
    private Failure() {}

    @Advice.OnMethodExit(suppress = Throwable.class)
    static void exit(
        @Advice.This CompletableFuture<?> future,
        @Advice.Argument(value = 1, optional = true) @Nullable Object input,
        @Advice.Return boolean won) {
      if (won) {
        MillraceAgentHooks.installed.failed(future, input);
      }
    }
  }

  static final class Reader {
    private Reader() {}

    @Advice.OnMethodEnter(suppress = Throwable.class)
    static void enter(
        @Advice.Argument(0) @Nullable Object result,
        @Advice.Argument(value = 1, optional = true) @Nullable Object callback) {
      MillraceAgentHooks.installed.collected(result, callback);
    }
  }

  static final class OwnReader {
    private OwnReader() {}

    @Advice.OnMethodExit(suppress = Throwable.class)
    static void exit(@Advice.This CompletableFuture<?> future) {
      MillraceAgentHooks.installed.collectedFrom(future);
    }
  }

  static final class Recovery {
    private Recovery() {}

    @Advice.OnMethodEnter(suppress = Throwable.class)
    static void enter(@Advice.FieldValue("src") @Nullable CompletableFuture<?> source) {
      MillraceAgentHooks.installed.collectedFrom(source);
    }
  }
}
