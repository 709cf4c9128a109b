package dev.millrace.bench.plan;

import dev.millrace.bench.plan.Workload.Variant;

/** The conditions under which the contenders are compared with each other. */
record Cell(Suite suite, Workload workload, Variant variant, int workers) {
  String label() {
    String size = workers == 1 ? "1 worker" : workers + " workers";
    return variant.label().isEmpty() ? size : variant.label() + ", " + size;
  }
}
