package dev.millrace.stress.search.scenario;

import dev.millrace.stress.search.SeedRunner;
import dev.millrace.stress.search.round.Rounds;
import dev.millrace.stress.search.round.Scenario;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** The scenarios by name. No name starts with another, since the command line selects by prefix. */
public final class Scenarios implements SeedRunner {
  private static final Map<String, Scenario> ALL = new LinkedHashMap<>();

  static {
    ALL.put("shutdown", ExecutorScenarios::shutdown);
    ALL.put("cancel", ExecutorScenarios::cancel);
    ALL.put("timeouts", ExecutorScenarios::timeouts);
    ALL.put("interrupt", InterruptScenario::run);
    ALL.put("constructor", ExecutorScenarios::constructor);
    ALL.put("keep-alive", SizeScenarios::keepAlive);
    ALL.put("resize", SizeScenarios::resize);
    ALL.put("self-sizing", SizeScenarios::selfSizing);
    ALL.put("overload-policies", OverloadScenarios::policies);
    ALL.put("overload-block", OverloadScenarios::block);
    ALL.put("bulk", BulkScenarios::fromOutside);
    ALL.put("map", MapScenarios::map);
    ALL.put("timer-one-shot", TimerScenarios::oneShot);
    ALL.put("timer-periodic", TimerScenarios::periodic);
    ALL.put("idle", IdleScenarios::awaitIdle);
    ALL.put("manual-clock", IdleScenarios::manualClock);
    ALL.put("nested-tree", NestedScenarios::tree);
    ALL.put("nested-shutdown", NestedScenarios::shutdown);
    ALL.put("nested-give-up", NestedScenarios::giveUp);
    ALL.put("nested-stages", NestedScenarios::stages);
    ALL.put("nested-bulk", BulkScenarios::fromWorkers);
    ALL.put("nested-single", SingleThreadScenario::run);
    ALL.put("nested-fan-out", NestedScenarios::fanOut);
    ALL.put("nested-all-of", NestedScenarios::allOf);
    ALL.put("lane-wake-up", LaneScenarios::wakeUp);
    ALL.put("lane-exits", LaneScenarios::exits);
    ALL.put("lane-shutdown", LaneScenarios::shutdown);
    ALL.put("lane-overload", LaneScenarios::overload);
    ALL.put("lane-block", LaneScenarios::block);
    ALL.put("lane-nested", LaneScenarios::nested);
    ALL.put("lane-give-up", LaneScenarios::giveUp);
    ALL.put("lane-bulk", LaneScenarios::bulk);
    ALL.put("lane-kinds", LaneScenarios::kinds);
  }

  public static List<String> names() {
    return List.copyOf(ALL.keySet());
  }

  @Override
  public Result run(String scenario, long seed, Duration hangLimit, BooleanSupplier stop)
      throws InterruptedException {
    return Rounds.run(ALL.get(scenario), seed, hangLimit, stop);
  }
}
