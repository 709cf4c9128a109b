package dev.millrace.bench.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.service.NoisyTenant.Probe;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class NoisyTenantTest {
  private static final int BACKLOG = 300;

  @Test
  void quietTenantWaitsForTheBacklogInASharedQueue() throws Exception {
    assertThat(NoisyTenant.run(TenantTable.semaphoreInTask(3), BACKLOG, 2))
        .extracting(Probe::tasksAhead)
        .isNotEmpty()
        .allSatisfy(ahead -> assertThat(ahead).isBetween(BACKLOG / 3L, (long) BACKLOG));
  }

  @Test
  void quietTenantPassesABacklogThatIsOutsideThePool() throws Exception {
    List<Probe> probes = NoisyTenant.run(TenantTable.semaphoreInFront(3), BACKLOG, 5);

    assertThat(probes).anyMatch(probe -> probe.tasksAhead() < BACKLOG / 10);
  }
}
