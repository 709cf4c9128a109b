package dev.millrace.bench.plan;

import java.util.List;

/** Workloads that share their contenders, their worker counts and their JVM options. */
record Suite(
    String name,
    List<String> contenders,
    List<Integer> workers,
    List<String> jvmArguments,
    List<Workload> workloads) {
  static final List<Suite> ALL =
      List.of(
          PoolSuite.create(),
          TimerSuite.create(),
          CostSuites.features(),
          CostSuites.limit(),
          CostSuites.scale());

  /** Returns the worker counts at which the workload's targets apply. */
  List<Integer> allWorkers(Workload workload) {
    return workload.workers.isEmpty() ? workers : workload.workers;
  }
}
