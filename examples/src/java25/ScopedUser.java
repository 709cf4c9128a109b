import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Carries a ScopedValue to a pool's tasks. It needs Java 25, and so is run as a source file. */
final class ScopedUser {
  private static final ScopedValue<String> USER = ScopedValue.newInstance();

  private ScopedUser() {}

  public static void main(String[] arguments) {
    // doc:start
    ContextPropagator user =
        ContextPropagator.wrapping(
            () -> USER.isBound() ? ScopedValue.where(USER, USER.get())::run : Runnable::run);
    MillraceExecutor calls = MillraceExecutor.builder("calls").virtualThreads().context(user).build();

    CompletableFuture<String> greeting =
        ScopedValue.where(USER, "Ann").call(() -> calls.supply(() -> "Hello, " + USER.get()));
    // doc:end
    System.out.println(greeting.join());
    System.out.println(calls.supply(() -> "Hello, " + USER.orElse("nobody")).join());
    ScopedValue.where(USER, "Bo")
        .run(() -> calls.map(List.of(1, 2), i -> i + " for " + USER.get()).forEach(System.out::println));
    calls.close();
  }
}
