package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.inspection.Inspectors;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.settings.SettingsException;
import dev.millrace.task.TaskInspector;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Answers the requests under {@code /api} of a client that may read. */
final class Api {
  private static final int DEFAULT_LIMIT = 100;
  private static final Pattern POOL =
      Pattern.compile("/api/pools/(" + PoolRef.SYNTAX + ")(|/stacks|/settings|/interrupt)");

  private final Sampler sampler;
  private final Access access;
  private final RunningTasks running;
  private final PoolView poolView;

  Api(Sampler sampler, Access access) {
    this.sampler = sampler;
    this.access = access;
    this.running = new RunningTasks(sampler.describer);
    this.poolView = new PoolView(running);
  }

  Response answer(Request request) throws IOException, HttpException {
    if (sampler.isClosed()) {
      throw new HttpException(HTTP_UNAVAILABLE, "The console's monitor has been closed.");
    }
    ObjectNode data = request.path().equals("/api/pools") ? list(request) : aboutPool(request);
    return Response.json(HTTP_OK, data.put("jvm", PoolRef.THIS_JVM));
  }

  private ObjectNode list(Request request) throws HttpException {
    request.requireRead();
    return asPage(
        ListView.of(
            sampler,
            request.parameter("name"),
            request.number("limit", DEFAULT_LIMIT),
            request.parameter("fold").equals("true")));
  }

  private ObjectNode aboutPool(Request request) throws IOException, HttpException {
    Matcher route = POOL.matcher(request.path());
    if (!route.matches()) {
      throw new HttpException(HTTP_NOT_FOUND, "There is nothing at this address.");
    }
    String ref = route.group(1);
    MonitoredPool monitored = sampler.find(PoolRef.idInThisJvm(ref));
    RegisteredPool pool = monitored == null ? null : monitored.pool();
    if (monitored == null || pool == null) {
      throw new HttpException(HTTP_NOT_FOUND, "This pool has ended, or there never was one.");
    }
    return switch (route.group(2)) {
      case "/settings" -> retune(monitored, pool, request);
      case "/interrupt" -> interrupt(ref, pool, request);
      case "/stacks" -> {
        request.requireRead();
        yield running.list(tasksOf(pool), PoolSummary.of(monitored, pool), true);
      }
      default -> {
        request.requireRead();
        yield asPage(poolView.of(monitored, pool, request.number("after", 0)))
            .put("historyMillis", sampler.historySpan.toMillis());
      }
    };
  }

  private ObjectNode retune(MonitoredPool monitored, RegisteredPool pool, Request request)
      throws IOException, HttpException {
    Map<String, String> changes = request.requireWrite(access);
    ObjectNode answer = Json.object();
    try {
      answer.putPOJO("changes", pool.retune(request.source(), changes));
    } catch (SettingsException e) {
      throw new HttpException(HTTP_BAD_REQUEST, String.valueOf(e.getMessage()));
    }
    return answer.set("settings", SettingsView.of(pool, PoolSummary.of(monitored, pool)));
  }

  private ObjectNode interrupt(String ref, RegisteredPool pool, Request request)
      throws IOException, HttpException {
    Map<String, String> body = request.requireWrite(access);
    String runId = body.getOrDefault("run", "");
    if (runId.isEmpty() || !body.keySet().equals(Set.of("run"))) {
      throw new HttpException(
          HTTP_BAD_REQUEST, "The body must have one key, run, with the id of a running task.");
    }
    if (!PoolRef.namesJvm(ref)) {
      throw new HttpException(
          HTTP_BAD_REQUEST,
          "Name the pool by its ref, not its id: after a restart, another task may have this id.");
    }
    return Json.object()
        .put("interrupted", running.interrupt(pool, tasksOf(pool), runId, request.source()));
  }

  private static TaskInspector tasksOf(RegisteredPool pool) throws HttpException {
    TaskInspector tasks = Inspectors.of(pool).orElse(null);
    if (tasks == null) {
      throw new HttpException(HTTP_NOT_FOUND, "This watched pool does not show its running tasks.");
    }
    return tasks;
  }

  /** Adds what stands on every page. */
  private ObjectNode asPage(ObjectNode view) {
    return view.put("instance", sampler.instance())
        .put("writable", access.isWritable())
        .putPOJO("refusals", sampler.sources.active());
  }
}
