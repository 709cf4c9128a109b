package dev.millrace.spring.internal.routes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.spring.internal.routes.RouteGate.Place;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The gate on a clock that the test moves, which starts just short of an overflow. */
class RouteGateTest {
  private final AtomicLong now = new AtomicLong(Long.MAX_VALUE - MILLISECONDS.toNanos(300));
  private final AtomicInteger max = new AtomicInteger(200);
  private final AtomicInteger queued = new AtomicInteger();
  private final RouteGate gate = new RouteGate(max::get, this::readQueue, now::get);
  private final List<Request> requests = new ArrayList<>();

  /** The places that {@link #fill} has taken, oldest first. */
  private final Deque<Place> held = new ArrayDeque<>();

  @AfterEach
  void endEveryRequest() throws InterruptedException {
    for (Request request : requests) {
      request.interrupt();
      request.join();
    }
  }

  @ParameterizedTest
  @CsvSource({"200, 178", "20, 18", "8, 7", "2, 1", "1, 1"})
  void routeBesideAnotherGetsItsShare(int threads, int share) throws Exception {
    max.set(threads);
    call("other", 1);

    assertThat(fill("slow")).isEqualTo(share);

    assertThat(send("other").started()).isTrue();
  }

  @Test
  void routeThatIsAloneStillLeavesThreadsForOneThatIsRarelyCalled() throws Exception {
    call("rare", 1);
    pass(10_000);

    assertThat(fill("slow")).isEqualTo(197);

    assertThat(List.of(send("rare"), send("rare"))).allMatch(Request::started);
  }

  @Test
  void probesTakeThreadsButDoNotEndARoutesTimeAlone() throws Exception {
    for (int i = 0; i < 10; i++) {
      gate.enterExempt();
    }

    assertThat(fill("slow")).isEqualTo(188);
  }

  @Test
  void threeRoutesThatHangInTurnLeaveAThread() throws Exception {
    call("healthy", 1);

    assertThat(List.of(fill("a"), fill("b"), fill("c"))).containsExactly(178, 20, 1);

    assertThat(send("healthy").started()).isTrue();
  }

  @Test
  void burstWaitsForPlacesInOrder() throws Exception {
    call("other", 1);
    call("busy", 400);
    fill("busy");
    Request first = last();
    Request second = send("busy");
    queued.set(5_000);
    pass(700);
    assertThat(first.waitsOn()).isTrue();

    held.remove().leave();

    assertThat(first.answer.get()).isNotNull();
    assertThat(second.waitsOn()).isTrue();
  }

  @Test
  void routeThatHasTurnedSlowIsRefusedUntilItRecovers() throws Exception {
    call("other", 1);
    call("sick", 15);
    fill("sick");
    pass(499);
    assertThat(last().waitsOn()).isTrue();

    pass(1);

    assertThat(last().answer.get()).isNull();
    assertThat(gate.enter("sick")).isNull();
    leaveAll();
    fill("sick");
    queued.set(1_000);
    pass(200);
    assertThat(last().answer.get()).as("a burst before the recovery").isNull();

    queued.set(0);
    leaveAll();
    pass(5_000);
    fill("sick");
    queued.set(1_000);
    pass(200);
    assertThat(last().waitsOn()).as("the same burst after it").isTrue();
  }

  @Test
  void routeThatHangsFromItsFirstRequestIsRefusedToo() throws Exception {
    fill("hung");
    pass(1_999);
    assertThat(last().waitsOn()).isTrue();

    pass(1);

    assertThat(last().answer.get()).isNull();
  }

  @Test
  void routeThatIsAlwaysSlowIsRefusedOnlyOnceOthersHaveWaitedASecond() throws Exception {
    call("report", 30_000);
    fill("report");
    pass(5_000);
    assertThat(last().waitsOn()).isTrue();
    queued.set(1);
    assertThat(last().waitsOn()).isTrue();

    pass(1_000);

    assertThat(last().answer.get()).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "5, 100, false, false",
    "100, 30, false, true",
    "100, 30, true, false",
    "100, 300, true, true"
  })
  void standingQueueIsRefusedOnlyIfItsWaitIsLong(
      int runMillis, int queue, boolean alone, boolean refused) throws Exception {
    max.set(20);
    if (!alone) {
      call("other", 1);
    }
    queued.set(queue);
    int share = fill("busy");
    leaveAll();
    last().answer.get().leave();
    pass(1_000);
    call("busy", runMillis);
    for (int i = 0; i < share; i++) {
      gate.enter("busy");
    }

    pass(runMillis / 2);

    assertThat(send("busy").waitsOn()).isEqualTo(!refused);
  }

  @Test
  void burstsWithAnEmptyQueueBetweenThemAreNoStandingQueue() throws Exception {
    max.set(4);
    call("other", 1);
    for (int burst = 0; burst < 4; burst++) {
      queued.set(100);
      fill("busy");
      pass(400);
      assertThat(last().waitsOn()).isTrue();
      leaveAll();
      Place lastOne = last().answer.get();
      queued.set(0);
      lastOne.leave();
    }
  }

  @Test
  void shareFollowsARetunedPool() throws Exception {
    max.set(20);
    call("other", 1);
    fill("slow");

    max.set(40);

    assertThat(last().answer.get()).isNotNull();
    max.set(10);
    assertThat(send("slow").waitsOn()).isTrue();
  }

  @Test
  void interruptEndsAWaitAndLosesNoPlace() throws Exception {
    max.set(4);
    fill("slow");

    last().interrupt();

    assertThat(last().answer.get()).isNull();
    leaveAll();
    assertThat(fill("slow")).isEqualTo(3);
  }

  @Test
  void routesBeyondTheLimitCountAsOne() throws Exception {
    max.set(2);
    for (int i = 0; i < RouteGate.MAX_ROUTES; i++) {
      call("route " + i, 0);
    }

    assertThat(gate.enter("one more")).isNotNull();

    assertThat(send("and another").waitsOn()).isTrue();
  }

  private void pass(long millis) {
    now.addAndGet(MILLISECONDS.toNanos(millis));
  }

  private void call(String route, long millis) {
    Place place = gate.enter(route);
    pass(millis);
    place.leave();
  }

  /** Sends requests until one has to wait, which is then the last. Returns how many started. */
  private int fill(String route) throws Exception {
    int started = 0;
    while (send(route).started()) {
      held.add(last().answer.get());
      started++;
    }
    return started;
  }

  private void leaveAll() {
    while (!held.isEmpty()) {
      held.remove().leave();
    }
  }

  private Request last() {
    return requests.get(requests.size() - 1);
  }

  /** Returns once the request has its answer, or waits for a place. */
  private Request send(String route) throws InterruptedException {
    Request request = new Request(route);
    requests.add(request);
    request.start();
    request.looks.acquire();
    return request;
  }

  private int readQueue() {
    int size = queued.get();
    if (Thread.currentThread() instanceof Request request) {
      request.looks.release();
    }
    return size;
  }

  private final class Request extends Thread {
    final CompletableFuture<Place> answer = new CompletableFuture<>();

    /** A permit each time it reads the queue to decide whether to wait on; plenty at its end. */
    final Semaphore looks = new Semaphore(0);

    private final String route;

    Request(String route) {
      this.route = route;
    }

    @Override
    public void run() {
      answer.complete(gate.enter(route));
      looks.release(100);
    }

    boolean started() {
      return answer.getNow(null) != null;
    }

    /** Returns whether it decides to wait on, with the clock and the pool as they are now. */
    boolean waitsOn() throws InterruptedException {
      looks.drainPermits();
      if (!answer.isDone()) {
        // The first look may have begun too early, and the third shows that the second has ended.
        looks.acquire(3);
      }
      return !answer.isDone();
    }
  }
}
