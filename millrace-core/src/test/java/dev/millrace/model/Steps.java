package dev.millrace.model;

import static java.util.concurrent.TimeUnit.HOURS;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.just;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;
import net.jqwik.api.Tuple.Tuple2;

/** Generates the steps that a pool and a scheduler have in common. */
final class Steps {
  static final Step SHUTDOWN_NOW = new Step("shutdownNow", s -> s.names(s.pool.shutdownNow()));

  private static final Arbitrary<Integer> INDEX = integers().between(0, 7);

  /** Includes sizes that a setter must refuse. */
  private static final Arbitrary<Integer> SIZE = integers().between(-1, 5);

  private Steps() {}

  /** Returns lists of the common steps, with one of the extra steps at the given weight. */
  static Arbitrary<List<Step>> mixedWith(
      int weight, Arbitrary<Step> extra, Arbitrary<Job.Kind> kinds) {
    List<Tuple2<Integer, Arbitrary<Step>>> weighted = new ArrayList<>();
    weighted.add(Tuple.of(40, kinds.flatMap(Steps::offers)));
    weighted.add(Tuple.of(12, INDEX.map(Steps::release)));
    weighted.add(Tuple.of(9, Combinators.combine(INDEX, booleans()).as(Steps::cancel)));
    weighted.add(Tuple.of(4, INDEX.map(Steps::remove)));
    weighted.add(Tuple.of(3, just(Step.doing("purge", s -> s.pool.purge()))));
    weighted.add(Tuple.of(16, sizing()));
    weighted.add(Tuple.of(6, Arbitraries.of(Handler.class).map(Steps::setHandler)));
    weighted.add(Tuple.of(3, just(Step.doing("shutdown", s -> s.pool.shutdown()))));
    weighted.add(Tuple.of(1, just(SHUTDOWN_NOW)));
    weighted.add(Tuple.of(weight, extra));
    return Arbitraries.frequencyOf(weighted)
        .list()
        .ofMaxSize(50)
        .withSizeDistribution(RandomDistribution.uniform());
  }

  static Arbitrary<Boolean> booleans() {
    return Arbitraries.of(false, true);
  }

  /** Half of the jobs block, so that threads are taken and queues fill. */
  static Arbitrary<Job.Kind> kinds() {
    return Arbitraries.frequency(
        Tuple.of(3, Job.Kind.RETURNS),
        Tuple.of(6, Job.Kind.BLOCKS),
        Tuple.of(2, Job.Kind.THROWS),
        Tuple.of(2, Job.Kind.BLOCKS_THEN_THROWS),
        Tuple.of(1, Job.Kind.LEAVES_AN_INTERRUPT),
        Tuple.of(1, Job.Kind.REFUSED_BY_HOOK));
  }

  static Step offer(String text, Job.Kind kind, BiFunction<Subject, Job, Future<?>> call) {
    return new Step(text + " " + kind, s -> s.offer(kind, job -> call.apply(s, job)));
  }

  private static Arbitrary<Step> offers(Job.Kind kind) {
    return Arbitraries.of(
        offer(
            "execute",
            kind,
            (s, job) -> {
              s.pool.execute(job);
              return null;
            }),
        offer("submit(Callable)", kind, (s, job) -> s.pool.submit((Callable<Integer>) job)),
        offer("submit(Runnable)", kind, (s, job) -> s.pool.submit((Runnable) job)),
        offer("submit(Runnable, result)", kind, (s, job) -> s.pool.submit(job, "result")));
  }

  private static Step release(int index) {
    return new Step(
        "release " + index,
        s ->
            s.withJob(
                index,
                Job::isBlocked,
                job -> {
                  job.release();
                  return job.id;
                }));
  }

  /** Most indices pick a future that can still be cancelled; the last picks any. */
  private static Step cancel(int index, boolean interrupt) {
    return new Step(
        "cancel(" + interrupt + ") " + index,
        s ->
            s.withJob(
                index,
                job -> job.future != null && (index == 7 || !job.future.isDone()),
                job -> s.cancel(job, interrupt)));
  }

  private static Step remove(int index) {
    return new Step(
        "remove " + index,
        s ->
            s.withJob(
                index,
                job -> index == 7 || !job.hasStarted(),
                job -> s.pool.remove(job.future == null ? job : (Runnable) job.future)));
  }

  private static Step setHandler(Handler handler) {
    return Step.doing("handler " + handler, s -> s.setHandler(handler));
  }

  private static Arbitrary<Step> sizing() {
    return Arbitraries.oneOf(
        SIZE.map(n -> Step.doing("core " + n, s -> s.pool.setCorePoolSize(n))),
        SIZE.map(n -> Step.doing("max " + n, s -> s.pool.setMaximumPoolSize(n))),
        Arbitraries.of(
            new Step("prestart one", s -> s.pool.prestartCoreThread()),
            new Step("prestart all", s -> s.pool.prestartAllCoreThreads()),
            Step.doing("idle threads expire", Subject::expireIdleThreads),
            Step.doing("core time-out on", s -> s.pool.allowCoreThreadTimeOut(true)),
            Step.doing("core time-out off", s -> s.pool.allowCoreThreadTimeOut(false)),
            Step.doing("keep-alive 2 h", s -> s.pool.setKeepAliveTime(2, HOURS)),
            Step.doing("keep-alive -1 h", s -> s.pool.setKeepAliveTime(-1, HOURS))));
  }
}
