package dev.millrace.interop.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableList;
import com.google.common.util.concurrent.Futures;
import io.grpc.CallOptions;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * gRPC gives {@code execute} the same object again and again, to run a call's events in order, and
 * keeps deadlines as timers that it nearly always cancels.
 */
class GrpcTest extends ClientContract {
  private static final MethodDescriptor<String, String> METHOD =
      MethodDescriptor.newBuilder(new Text(), new Text())
          .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
          .setFullMethodName("test/Call")
          .build();

  private ThreadPoolExecutor pool;
  private ScheduledThreadPoolExecutor timers;
  private Server server;
  private ManagedChannel channel;

  @AfterEach
  void stop() throws InterruptedException {
    assertThat(channel.shutdownNow().awaitTermination(20, SECONDS)).isTrue();
    assertThat(server.shutdownNow().awaitTermination(20, SECONDS)).isTrue();
  }

  @Test
  void concurrentCallsAreServedOnThePool() throws Exception {
    serve(
        (request, replies) -> {
          replies.onNext(request + " " + isWorker(Thread.currentThread()));
          replies.onCompleted();
        });

    var calls =
        IntStream.range(0, 200)
            .mapToObj(
                i ->
                    ClientCalls.futureUnaryCall(
                        channel.newCall(METHOD, CallOptions.DEFAULT), "" + i))
            .toList();

    assertThat(Futures.allAsList(calls).get())
        .isEqualTo(IntStream.range(0, 200).mapToObj(i -> i + " true").toList());
  }

  @Test
  void streamKeepsItsOrder() throws Exception {
    List<String> messages = IntStream.range(0, 1_000).mapToObj(String::valueOf).toList();
    serve(
        (request, replies) -> {
          messages.forEach(replies::onNext);
          replies.onCompleted();
        });

    var received =
        ClientCalls.blockingServerStreamingCall(channel, METHOD, CallOptions.DEFAULT, "");

    assertThat(ImmutableList.copyOf(received)).isEqualTo(messages);
  }

  @Test
  void deadlineEndsACallThatIsNeverAnswered() throws Exception {
    serve((request, replies) -> {});
    CallOptions soon = CallOptions.DEFAULT.withDeadlineAfter(50, MILLISECONDS);

    assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(channel, METHOD, soon, ""))
        .extracting(failure -> Status.fromThrowable(failure).getCode())
        .isEqualTo(Status.Code.DEADLINE_EXCEEDED);
  }

  @Test
  void cancellationReachesTheServerAndWithdrawsItsTimers() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    CountDownLatch cancelled = new CountDownLatch(1);
    serve(
        (request, replies) -> {
          Context.current().addListener(context -> cancelled.countDown(), pool);
          started.countDown();
        });
    CallOptions far = CallOptions.DEFAULT.withDeadlineAfter(1_000, SECONDS);
    var call = ClientCalls.futureUnaryCall(channel.newCall(METHOD, far), "");
    started.await();
    assertThat(timers.getQueue()).isNotEmpty();

    call.cancel(true);

    cancelled.await();
    eventually(() -> timers.getQueue().isEmpty());
  }

  private void serve(BiConsumer<String, StreamObserver<String>> handler) throws IOException {
    pool = own(door.ample());
    timers = own(door.scheduler());
    timers.setRemoveOnCancelPolicy(true);
    String name = InProcessServerBuilder.generateName();
    server =
        InProcessServerBuilder.forName(name)
            .executor(pool)
            .scheduledExecutorService(timers)
            .addService(
                ServerServiceDefinition.builder("test")
                    .addMethod(METHOD, ServerCalls.asyncServerStreamingCall(handler::accept))
                    .build())
            .build()
            .start();
    channel =
        InProcessChannelBuilder.forName(name)
            .executor(pool)
            .offloadExecutor(pool)
            .scheduledExecutorService(timers)
            .idleTimeout(31, DAYS) // Off, so it sets no timer.
            .build();
  }

  private static final class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String message) {
      return new ByteArrayInputStream(message.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      try {
        return new String(stream.readAllBytes(), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
