package dev.millrace.tomcat;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;

/** A whole web application, which leaves itself behind in the way that a request names. */
public final class LeakyServlet extends HttpServlet {
  private static final long serialVersionUID = 1;
  private static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
  private static final ThreadLocal<Object> INHERITED = new InheritableThreadLocal<>();

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws ServletException {
    var executor = (ExecutorService) getServletContext().getAttribute("executor");
    ClassLoader own = getClass().getClassLoader();
    try {
      switch (request.getQueryString()) {
        case "thread-local" -> LOCAL.set(this);
        case "context-loader" ->
            executor.submit(() -> Thread.currentThread().setContextClassLoader(own)).get();
        case "new-thread" -> {
          INHERITED.set(this);
          executor.submit(() -> {}).get();
          INHERITED.remove();
        }
        case "inherited" -> INHERITED.set(this);
        case "unread-failure" -> failAndForget(executor);
        case "suspend" -> getServletContext().setAttribute("async", request.startAsync());
        default -> throw new IllegalArgumentException(request.getQueryString());
      }
    } catch (InterruptedException | ExecutionException e) {
      throw new ServletException(e);
    }
  }

  private static void failAndForget(ExecutorService executor) {
    Future<?> forgotten =
        executor.submit(
            () -> {
              throw new IllegalStateException("Nobody collects this, on purpose");
            });
    while (!forgotten.isDone()) {
      Thread.yield();
    }
  }
}
