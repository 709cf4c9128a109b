package dev.millrace.bench.routes;

import java.util.List;

/** The requests that were due on one route during an interval, in seconds of the run. */
record Calls(List<Call> calls, double from, double to) {
  static final int OK = 200;
  static final int REFUSED = 503;
  static final int UNANSWERED = 0;

  /** A request, timed from when it was due, however late it was sent. */
  record Call(double due, double ended, int status) {
    double millis() {
      return status == OK ? (ended - due) * 1e3 : Double.POSITIVE_INFINITY;
    }
  }

  static Calls during(List<Call> all, double from, double to) {
    return new Calls(
        all.stream().filter(call -> call.due >= from && call.due < to).toList(), from, to);
  }

  /** Returns the share that was served before the interval ended: a backlog does not count. */
  double percentKept() {
    return 100.0 * served() / calls.size();
  }

  double servedPerSecond() {
    return served() / (to - from);
  }

  private double served() {
    return (double) calls.stream().filter(call -> call.status == OK && call.ended < to).count();
  }

  double percentWith(int status) {
    return 100.0
        * (double) calls.stream().filter(call -> call.status == status).count()
        / calls.size();
  }

  /** Returns a percentile by nearest rank. A request that was not served took for ever. */
  double millis(int percentile) {
    double[] sorted = calls.stream().mapToDouble(Call::millis).sorted().toArray();
    return sorted[(sorted.length * percentile + 99) / 100 - 1];
  }
}
