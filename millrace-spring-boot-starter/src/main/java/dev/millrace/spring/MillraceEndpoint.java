package dev.millrace.spring;

import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;

import dev.millrace.ManagedPool;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.SizingAdvice;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/**
 * The actuator endpoint {@code millrace}: the application's pools, their settings and their sizing
 * advice. It retunes them only if {@code management.endpoint.millrace.access} is unrestricted.
 */
@WebEndpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
public class MillraceEndpoint {
  private static final int STATUS_CONFLICT = 409;

  private final ContextPools pools;

  MillraceEndpoint(ContextPools pools) {
    this.pools = pools;
  }

  /** Returns every pool, oldest first. */
  @ReadOperation
  public Pools pools() {
    return new Pools(pools.visible().stream().map(Pool::of).toList());
  }

  /** Returns the {@link Pool} of that name or id, or a {@link Refusal}. */
  @ReadOperation
  public WebEndpointResponse<OperationResponseBody> pool(@Selector String name) {
    return withPool(name, Pool::of);
  }

  /**
   * Retunes a pool, atomically, and returns the {@link Changes} or a {@link Refusal}.
   *
   * @param settings such as {@code max-threads=16, keep-alive=30s}. A key with no value withdraws
   *     an earlier manual change.
   */
  // One parameter for all keys, since Boot silently drops any parameter that is not declared.
  @WriteOperation
  public WebEndpointResponse<OperationResponseBody> retune(@Selector String name, String settings) {
    return withPool(name, pool -> new Changes(pool.retune("the actuator", settings)));
  }

  private WebEndpointResponse<OperationResponseBody> withPool(
      String name, Function<ManagedPool, OperationResponseBody> operation) {
    List<ManagedPool> all = pools.visible();
    List<ManagedPool> found = all.stream().filter(pool -> pool.name().equals(name)).toList();
    if (found.isEmpty()) {
      found = all.stream().filter(pool -> Long.toString(pool.id()).equals(name)).toList();
    }
    if (found.isEmpty()) {
      return refuse(STATUS_NOT_FOUND, "No pool has that name or id.");
    }
    if (found.size() > 1) {
      List<Long> ids = found.stream().map(ManagedPool::id).toList();
      return refuse(STATUS_CONFLICT, "Several pools have that name. Use one of the ids " + ids);
    }
    try {
      return new WebEndpointResponse<>(operation.apply(found.get(0)));
    } catch (SettingsException refusal) {
      return refuse(STATUS_BAD_REQUEST, String.valueOf(refusal.getMessage()));
    }
  }

  private static WebEndpointResponse<OperationResponseBody> refuse(int status, String why) {
    return new WebEndpointResponse<>(new Refusal(why), status);
  }

  /** All pools. */
  public record Pools(List<Pool> pools) implements OperationResponseBody {}

  /** One pool. Its id distinguishes it from others of the same name. */
  public record Pool(
      String name, long id, PoolStats stats, SizingAdvice sizing, Map<String, String> settings)
      implements OperationResponseBody {
    static Pool of(ManagedPool pool) {
      return new Pool(
          pool.name(), pool.id(), pool.stats(), pool.sizingAdvice(), pool.settings().asMap());
    }
  }

  /** What a retune changed. */
  public record Changes(List<SettingsChange> changes) implements OperationResponseBody {}

  /** Why nothing was done. */
  public record Refusal(String error) implements OperationResponseBody {}
}
