package dev.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import io.micrometer.context.ContextRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

class MicrometerContextTest extends MeteredPools {
  private static final Map<String, String> REQUEST = Map.of("request", "7");

  @AfterEach
  void clearMdc() {
    MDC.clear();
  }

  @Test
  void taskSeesTheMdcAsItWasAtSubmission() throws Exception {
    MillraceExecutor pool = own(builder().build());
    occupy(pool);
    MDC.setContextMap(REQUEST);

    Future<Map<String, String>> submitted = pool.submit(MicrometerContextTest::mdc);
    Future<Map<String, String>> supplied =
        CompletableFuture.supplyAsync(MicrometerContextTest::mdc, pool);
    MDC.put("request", "8");
    gate.complete(null);

    assertThat(submitted.get()).isEqualTo(REQUEST);
    assertThat(supplied.get()).isEqualTo(REQUEST);
  }

  @Test
  void nothingIsLeftOnAWorkerEvenByATaskThatThrows() throws Exception {
    CompletableFuture<Map<String, String>> leftOver = new CompletableFuture<>();
    MillraceExecutor pool =
        own(
            builder()
                .threadFactory(
                    worker ->
                        new Thread(
                            () -> {
                              worker.run();
                              leftOver.complete(mdc());
                            }))
                .build());
    MDC.setContextMap(REQUEST);

    assertThatThrownBy(pool.submit(MicrometerContextTest::scribbleAndThrow)::get)
        .hasCauseInstanceOf(IllegalStateException.class);
    pool.close();

    assertThat(leftOver.get()).isEmpty();
  }

  @Test
  void taskOfASubmitterWithNoMdcSeesNoneOfTheWorkers() throws Exception {
    MillraceExecutor pool =
        own(
            builder()
                .threadFactory(
                    worker ->
                        new Thread(
                            () -> {
                              MDC.put("stale", "value");
                              worker.run();
                            }))
                .build());

    assertThat(pool.submit(MicrometerContextTest::mdc).get()).isEmpty();
  }

  @Test
  void callerThatRunsTheTaskGetsItsOwnMdcBack() throws Exception {
    MillraceExecutor pool = own(builder().queueCapacity(0).whenFull(Overload.callerRuns()).build());
    occupy(pool);

    assertThatThrownBy(pool.submit(MicrometerContextTest::scribbleAndThrow)::get)
        .hasCauseInstanceOf(IllegalStateException.class);
    assertThat(mdc()).isEmpty();

    MDC.setContextMap(REQUEST);
    assertThat(pool.submit(MicrometerContextTest::mdc).get()).isEqualTo(REQUEST);
    pool.execute(() -> MDC.put("request", "8"));
    assertThat(mdc()).isEqualTo(REQUEST);
    assertThat(pool.stats().ranInCaller()).isEqualTo(3);
  }

  @Test
  void timerSeesTheMdcOfWhoeverSetIt() throws Exception {
    MillraceScheduler scheduler =
        own(MillraceScheduler.builder("timers").context(MicrometerContext.mdc()).build());
    MDC.setContextMap(REQUEST);

    assertThat(scheduler.schedule(MicrometerContextTest::mdc, 1, TimeUnit.MILLISECONDS).get())
        .isEqualTo(REQUEST);
  }

  @Test
  void currentObservationAndMdcBothReachTheTask() throws Exception {
    ObservationRegistry observations = ObservationRegistry.create();
    observations.observationConfig().observationHandler(context -> true);
    // doc:start
    MillraceExecutor orders =
        MillraceExecutor.builder("orders")
            .context(MicrometerContext.mdc()) // SLF4J's MDC
            .context(new MicrometerContext()) // the current observation, and so the trace
            .build();
    // doc:end
    own(orders);
    MDC.setContextMap(REQUEST);
    Observation checkout = Observation.createNotStarted("checkout", observations);

    Future<Observation> seen =
        checkout.observe(() -> orders.submit(observations::getCurrentObservation));

    assertThat(seen.get()).isSameAs(checkout);
    assertThat(orders.submit(observations::getCurrentObservation).get()).isNull();
    assertThat(orders.submit(MicrometerContextTest::mdc).get()).isEqualTo(REQUEST);
  }

  @Test
  void threadLocalThatIsRegisteredLaterIsCarriedToo() throws Exception {
    ContextRegistry locals = new ContextRegistry();
    MillraceExecutor pool =
        own(MillraceExecutor.builder("orders").context(new MicrometerContext(locals)).build());
    ThreadLocal<String> tenant = new ThreadLocal<>();

    locals.registerThreadLocalAccessor("tenant", tenant);
    tenant.set("acme");

    assertThat(pool.submit(tenant::get).get()).isEqualTo("acme");
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder("orders").threads(1).context(MicrometerContext.mdc());
  }

  private static Map<String, String> mdc() {
    Map<String, String> copy = MDC.getCopyOfContextMap();
    return copy == null ? Map.of() : copy;
  }

  private static void scribbleAndThrow() {
    MDC.put("scribble", "x");
    throw new IllegalStateException();
  }
}
