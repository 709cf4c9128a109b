package dev.millrace.task;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.PoolExtension;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests once for each {@link FutureKind}. */
@ParameterizedClass
@EnumSource(FutureKind.class)
abstract class FutureContract {
  @RegisterExtension final PoolExtension threads = new PoolExtension();

  @Parameter FutureKind kind;

  final AtomicInteger runs = new AtomicInteger();
  final List<String> calls = new CopyOnWriteArrayList<>();
  final IOException failure = new IOException("broken");

  /** A task that fails. */
  String fail() throws IOException {
    throw failure;
  }

  static void assertResult(Future<?> future, Object result) throws Exception {
    assertFinal(future, false);
    assertThat(future.get()).isEqualTo(result);
    assertThat(future.get(0, SECONDS)).isEqualTo(result);
  }

  static void assertFailed(Future<?> future, Throwable cause) {
    assertFinal(future, false);
    assertThatThrownBy(future::get).isInstanceOf(ExecutionException.class).cause().isSameAs(cause);
    assertThatThrownBy(() -> future.get(0, SECONDS)).cause().isSameAs(cause);
  }

  static void assertCancelled(Future<?> future) {
    assertFinal(future, true);
    assertThatThrownBy(future::get).isInstanceOf(CancellationException.class);
    assertThatThrownBy(() -> future.get(0, SECONDS)).isInstanceOf(CancellationException.class);
  }

  private static void assertFinal(Future<?> future, boolean cancelled) {
    assertThat(future.isDone()).isTrue();
    assertThat(future.cancel(false)).isFalse();
    assertThat(future.cancel(true)).isFalse();
    assertThat(future.isCancelled()).isEqualTo(cancelled);
  }
}
