package dev.millrace.spring;

import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.report.AlarmReport;
import dev.millrace.spring.internal.report.KindReport;
import dev.millrace.spring.internal.report.SourceReport;
import dev.millrace.spring.internal.report.TaskReport;
import dev.millrace.spring.internal.report.WatchedFigures;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.WatchedStats;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/**
 * The actuator endpoint {@code millrace}: the application's pools, what they are running, their
 * settings, and the alarms that are up. It retunes them only if {@code
 * management.endpoint.millrace.access} is unrestricted.
 *
 * <pre>
 * management.endpoints.web.exposure.include=millrace
 *
 * GET  /actuator/millrace
 * GET  /actuator/millrace/orders
 * POST /actuator/millrace/orders   {"settings": "max-threads=16"}
 * </pre>
 */
@WebEndpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
public class MillraceEndpoint {
  private static final int STATUS_CONFLICT = 409;

  /** The monitor's alarms, for code that must load without millrace-monitor. */
  interface Alarms {
    /** Returns those that are up, or nothing if the application has no monitor. */
    Optional<List<AlarmReport>> active();
  }

  private final ContextPools pools;
  private final Alarms alarms;

  MillraceEndpoint(ContextPools pools, Alarms alarms) {
    this.pools = pools;
    this.alarms = alarms;
  }

  /** {@return every pool, oldest first, with the sources of settings and the alarms} */
  @ReadOperation
  public Pools pools() {
    Set<Long> ids = all().stream().map(RegisteredPool::id).collect(Collectors.toSet());
    return new Pools(
        pools.visible().stream().map(pool -> Pool.of(pool, false)).toList(),
        pools.visibleWatched().stream().map(Watched::of).toList(),
        PoolRegistry.sources().stream().map(SourceReport::of).toList(),
        alarms
            .active()
            .map(up -> up.stream().filter(it -> it.poolId() == 0 || ids.contains(it.poolId())))
            .map(Stream::toList)
            .orElse(null));
  }

  /**
   * Describes one pool.
   *
   * @param name its name, or else its id
   * @return a {@link Pool} with the stacks of its running tasks, or a {@link Watched}; or a {@link
   *     Refusal}, with status 404 if there is no such pool and 409 if several have the name
   */
  @ReadOperation
  public WebEndpointResponse<OperationResponseBody> pool(@Selector String name) {
    return withPool(
        name,
        pool ->
            pool instanceof ManagedPool own ? Pool.of(own, true) : Watched.of((WatchedPool) pool));
  }

  /**
   * Changes a pool's settings, all or none.
   *
   * @param name its name, or else its id
   * @param settings such as {@code max-threads=16, keep-alive=30s}. A key with no value withdraws
   *     an earlier manual change.
   * @return the {@link Changes}; or a {@link Refusal}, with status 400 if the settings are refused
   *     and otherwise as for {@link #pool}
   */
  // One parameter for all keys, since Boot silently drops any parameter that is not declared.
  @WriteOperation
  public WebEndpointResponse<OperationResponseBody> retune(@Selector String name, String settings) {
    return withPool(name, pool -> new Changes(pool.retune("the actuator", settings)));
  }

  private WebEndpointResponse<OperationResponseBody> withPool(
      String name, Function<RegisteredPool, OperationResponseBody> operation) {
    List<RegisteredPool> all = all();
    List<RegisteredPool> found = all.stream().filter(pool -> pool.name().equals(name)).toList();
    if (found.isEmpty()) {
      found = all.stream().filter(pool -> Long.toString(pool.id()).equals(name)).toList();
    }
    if (found.isEmpty()) {
      return refuse(STATUS_NOT_FOUND, "No pool has that name or id.");
    }
    if (found.size() > 1) {
      List<Long> ids = found.stream().map(RegisteredPool::id).toList();
      return refuse(STATUS_CONFLICT, "Several pools have that name. Use one of the ids " + ids);
    }
    try {
      return new WebEndpointResponse<>(operation.apply(found.get(0)));
    } catch (SettingsException refusal) {
      return refuse(STATUS_BAD_REQUEST, String.valueOf(refusal.getMessage()));
    }
  }

  private List<RegisteredPool> all() {
    return Stream.<RegisteredPool>concat(pools.visible().stream(), pools.visibleWatched().stream())
        .toList();
  }

  private static Map<String, String> overridesOf(RegisteredPool pool) {
    List<Setting<?>> byHand =
        pool.origins().entrySet().stream()
            .filter(key -> key.getValue().kind() == SettingOrigin.Kind.BY_HAND)
            .<Setting<?>>map(Map.Entry::getKey)
            .toList();
    return pool.settings().only(byHand).asMap();
  }

  private static WebEndpointResponse<OperationResponseBody> refuse(int status, String why) {
    return new WebEndpointResponse<>(new Refusal(why), status);
  }

  /**
   * All of the application's pools.
   *
   * @param pools those that run on Millrace, oldest first
   * @param watched the JDK pools that Millrace only monitors and resizes
   * @param sources the JVM's sources of settings
   * @param alarms those that are up; null if there is no monitor
   */
  @JsonInclude(Include.NON_NULL)
  public record Pools(
      List<Pool> pools,
      List<Watched> watched,
      List<SourceReport> sources,
      @Nullable List<AlarmReport> alarms)
      implements OperationResponseBody {}

  /**
   * One Millrace pool.
   *
   * @param name the name in its settings and metrics
   * @param id distinguishes it from others of the same name
   * @param stats its sizes and counters
   * @param sizing how many threads it should have, and why
   * @param settings the values in force, by key
   * @param overrides those of its settings that were given by hand
   * @param running its running tasks, oldest first
   * @param kinds the statistics of each {@linkplain dev.millrace.stats.KindStats kind of task},
   *     busiest first
   * @param lanes the statistics of each {@linkplain dev.millrace.Lane lane} that has been used
   */
  public record Pool(
      String name,
      long id,
      PoolStats stats,
      SizingAdvice sizing,
      Map<String, String> settings,
      Map<String, String> overrides,
      List<TaskReport> running,
      List<KindReport> kinds,
      List<LaneStats> lanes)
      implements OperationResponseBody {
    static Pool of(ManagedPool pool, boolean withStacks) {
      return new Pool(
          pool.name(),
          pool.id(),
          pool.stats(),
          pool.sizingAdvice(),
          pool.settings().asMap(),
          overridesOf(pool),
          pool.runningTasks(withStacks).stream().map(TaskReport::of).toList(),
          pool.kinds().stream().map(KindReport::of).toList(),
          pool.lanes());
    }
  }

  /**
   * A JDK pool that Millrace {@linkplain WatchedPool only monitors and resizes}.
   *
   * @param name the name in its settings and metrics
   * @param id distinguishes it from others of the same name
   * @param type {@code thread-pool}, {@code scheduler} or {@code fork-join}
   * @param stats the sizes and counts that its getters give
   * @param settings the values in force, by key
   * @param overrides those of its settings that were given by hand
   */
  public record Watched(
      String name,
      long id,
      String type,
      WatchedFigures stats,
      Map<String, String> settings,
      Map<String, String> overrides)
      implements OperationResponseBody {
    static Watched of(WatchedPool pool) {
      WatchedStats stats = pool.stats();
      return new Watched(
          pool.name(),
          pool.id(),
          stats.type().name().toLowerCase(Locale.ROOT).replace('_', '-'),
          WatchedFigures.of(stats),
          pool.settings().asMap(),
          overridesOf(pool));
    }
  }

  /**
   * The answer to a retune.
   *
   * @param changes the settings whose values changed
   */
  public record Changes(List<SettingsChange> changes) implements OperationResponseBody {}

  /**
   * The answer when nothing was done.
   *
   * @param error the reason, in one line
   */
  public record Refusal(String error) implements OperationResponseBody {}
}
