package dev.millrace.spring;

import dev.millrace.spring.internal.routes.RoutedRequest;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Set;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;

/** Names a new request's route once MVC has found its handler, and answers an excess with 503. */
final class RouteInterceptor implements HandlerInterceptor {
  private static final Set<String> METHODS =
      Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE");

  private static final int RETRY_AFTER_SECONDS = 1;

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    RoutedRequest routed = RoutedRequest.unrouted();
    if (routed == null
        || request.getDispatcherType() != DispatcherType.REQUEST
        || routed.enter(
            methodOf(request) + " " + targetOf(request, handler), isActuator(handler))) {
      return true;
    }
    // Not sendError, which would run the application's error page.
    response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
    response.setIntHeader(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
    response.setContentLength(0);
    return false;
  }

  private static String methodOf(HttpServletRequest request) {
    return METHODS.contains(request.getMethod()) ? request.getMethod() : "OTHER";
  }

  /** The mappings of other handlers may give the client's own path as the pattern. */
  private static String targetOf(HttpServletRequest request, Object handler) {
    if ((handler instanceof HandlerMethod || handler instanceof HandlerFunction)
        && request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)
            instanceof String pattern) {
      return pattern.isEmpty() ? "/" : pattern;
    }
    return ClassUtils.getShortName(
        handler instanceof HandlerMethod method ? method.getBeanType() : handler.getClass());
  }

  /**
   * Boot 3 and 4 keep the actuator's handlers in different packages, each with this in its name.
   */
  private static boolean isActuator(Object handler) {
    String type = handler instanceof HandlerMethod method ? method.getBeanType().getName() : "";
    return type.startsWith("org.springframework.boot.") && type.contains(".actuate.");
  }
}
