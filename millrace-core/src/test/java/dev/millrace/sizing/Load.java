package dev.millrace.sizing;

import dev.millrace.sizing.Machine.Permits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A kind of simulated task. One instance holds whatever its tasks share. */
interface Load {
  /** Starts a task, which ends by saying whether it succeeded. */
  void start(Machine machine, Consumer<Boolean> end);

  static Load cpu(double millis) {
    return (machine, end) -> machine.compute(machine.about(millis), () -> end.accept(true));
  }

  static Load sleep(double millis) {
    return (machine, end) -> machine.after(machine.about(millis), () -> end.accept(true));
  }

  /** Sleeps for a log-normal time, of which one in twenty is over seven times the median. */
  static Load erratic(double medianMillis) {
    return (machine, end) ->
        machine.after(
            medianMillis / 1000 * Math.exp(1.2 * machine.random.nextGaussian()),
            () -> end.accept(true));
  }

  static Load mixed() {
    return cpu(2).then(sleep(18));
  }

  static Load database() {
    return sleep(20).atMost(10);
  }

  static Load lock() {
    return sleep(4).atMost(1).then(sleep(16));
  }

  static Load thrashing() {
    int[] inFlight = {0};
    return (machine, end) -> {
      double crowding = Math.max(1, Math.pow(++inFlight[0] / 12.0, 2));
      machine.after(
          machine.about(20 * crowding),
          () -> {
            inFlight[0]--;
            end.accept(true);
          });
    };
  }

  /** A service that takes 20 ms, and fails within 1 ms when it has so many calls already. */
  static Load shedding(int capacity) {
    int[] inFlight = {0};
    return (machine, end) -> {
      boolean served = inFlight[0] < capacity;
      inFlight[0] += served ? 1 : 0;
      machine.after(
          machine.about(served ? 20 : 1),
          () -> {
            inFlight[0] -= served ? 1 : 0;
            end.accept(served);
          });
    };
  }

  static Load barrier(int parties) {
    List<Consumer<Boolean>> arrived = new ArrayList<>();
    return (machine, end) -> {
      arrived.add(end);
      if (arrived.size() == parties) {
        arrived.forEach(party -> machine.after(machine.about(5), () -> party.accept(true)));
        arrived.clear();
      }
    };
  }

  /** Returns this load, held up from one time until another. */
  default Load down(double from, double until) {
    return (machine, end) -> {
      boolean isDown = machine.now() >= from && machine.now() < until;
      machine.after(isDown ? until - machine.now() : 0, () -> start(machine, end));
    };
  }

  default Load then(Load next) {
    return (machine, end) -> start(machine, unused -> next.start(machine, end));
  }

  default Load atMost(int atOnce) {
    Permits permits = new Permits(atOnce);
    return (machine, end) ->
        permits.acquire(
            () ->
                start(
                    machine,
                    succeeded -> {
                      permits.release();
                      end.accept(succeeded);
                    }));
  }
}
