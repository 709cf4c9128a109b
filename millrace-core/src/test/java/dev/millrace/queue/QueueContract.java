package dev.millrace.queue;

import dev.millrace.testing.PoolExtension;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests once for each {@link QueueKind}. */
@ParameterizedClass
@EnumSource(QueueKind.class)
@ExtendWith(ValidatedQueues.class)
abstract class QueueContract {
  @RegisterExtension final PoolExtension threads = new PoolExtension();

  @Parameter QueueKind kind;

  static List<Integer> range(int from, int until) {
    return IntStream.range(from, until).boxed().toList();
  }
}
