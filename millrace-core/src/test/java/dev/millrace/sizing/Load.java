package dev.millrace.sizing;

import dev.millrace.sizing.Machine.Permits;
import java.util.ArrayList;
import java.util.List;

/** A kind of simulated task. One instance holds whatever its tasks share. */
interface Load {
  /** Starts a task, which ends by saying whether it succeeded. */
  void start(Machine machine, Task task);

  static Load cpu(double millis) {
    return (machine, task) -> machine.compute(machine.about(millis), task, () -> task.end(true));
  }

  static Load sleep(double millis) {
    return (machine, task) -> machine.after(machine.about(millis), () -> task.end(true));
  }

  /** Sleeps for a log-normal time, of which one in twenty is over seven times the median. */
  static Load erratic(double medianMillis) {
    return (machine, task) ->
        machine.after(
            medianMillis / 1000 * Math.exp(1.2 * machine.random.nextGaussian()),
            () -> task.end(true));
  }

  static Load endless() {
    return (machine, task) -> {};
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
    return thrashing(20, 12);
  }

  /** A service whose time rises with the square of its calls, once those are above the knee. */
  static Load thrashing(double millis, double knee) {
    int[] inFlight = {0};
    return (machine, task) -> {
      double crowding = Math.max(1, Math.pow(++inFlight[0] / knee, 2));
      machine.after(
          machine.about(millis * crowding),
          () -> {
            inFlight[0]--;
            task.end(true);
          });
    };
  }

  /** A service that takes 20 ms, and fails within 1 ms when it has so many calls already. */
  static Load shedding(int capacity) {
    int[] inFlight = {0};
    return (machine, task) -> {
      boolean served = inFlight[0] < capacity;
      inFlight[0] += served ? 1 : 0;
      machine.after(
          machine.about(served ? 20 : 1),
          () -> {
            inFlight[0] -= served ? 1 : 0;
            task.end(served);
          });
    };
  }

  static Load barrier(int parties) {
    List<Task> arrived = new ArrayList<>();
    return (machine, task) -> {
      arrived.add(task);
      if (arrived.size() == parties) {
        arrived.forEach(party -> machine.after(machine.about(5), () -> party.end(true)));
        arrived.clear();
      }
    };
  }

  /** Returns this load, held up from one time until another. */
  default Load down(double from, double until) {
    return (machine, task) -> {
      boolean isDown = machine.now() >= from && machine.now() < until;
      machine.after(isDown ? until - machine.now() : 0, () -> start(machine, task));
    };
  }

  /** Returns a load of which a share, drawn at random, is another. */
  default Load mixedWith(Load other, double share) {
    return (machine, task) ->
        (machine.random.nextDouble() < share ? other : this).start(machine, task);
  }

  default Load then(Load next) {
    return (machine, task) -> start(machine, task.endingWith(unused -> next.start(machine, task)));
  }

  default Load atMost(int atOnce) {
    Permits permits = new Permits(atOnce);
    return (machine, task) ->
        permits.acquire(
            () ->
                start(
                    machine,
                    task.endingWith(
                        succeeded -> {
                          permits.release();
                          task.end(succeeded);
                        })));
  }
}
