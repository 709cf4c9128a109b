package dev.millrace.spring;

import dev.millrace.ManagedPool;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.spring.internal.context.ContextPools;
import java.lang.System.Logger.Level;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Says at start-up if routes cannot be isolated. It loads neither Tomcat nor MVC. */
final class RouteCheck implements SmartInitializingSingleton {
  private static final String DISPATCHER = "org.springframework.web.servlet.DispatcherServlet";

  private final ContextPools pools;
  private final ApplicationContext context;
  private @Nullable Supplier<? extends ManagedPool> pool;

  RouteCheck(ContextPools pools, ApplicationContext context) {
    this.pools = pools;
    this.context = context;
  }

  /** Called while the web server is made, if it gets the valve. */
  void valveInstalledFor(Supplier<? extends ManagedPool> pool) {
    this.pool = pool;
  }

  @Override
  public void afterSingletonsInstantiated() {
    String problem = problem();
    if (problem != null) {
      System.getLogger("dev.millrace")
          .log(Level.WARNING, "millrace.tomcat.isolate-routes " + problem + ".");
    }
  }

  private @Nullable String problem() {
    if (pool == null) {
      return "has no effect: " + whyNotOnMillrace();
    }
    if (!hasMvc()) {
      return "has no effect: routes are those of Spring MVC, and there is no DispatcherServlet bean";
    }
    PoolSettings settings = pool.get().settings();
    boolean mayStaySmall =
        settings.get(Setting.AUTO_SIZE).orElse(false)
            || settings.get(Setting.GROWTH).orElse(null) == Growth.QUEUE_FIRST;
    return mayStaySmall
            && !settings.get(Setting.CORE_THREADS).equals(settings.get(Setting.MAX_THREADS))
        ? "shares out max-threads, which the pool \"tomcat\" may never reach with auto-size or"
            + " growth=queue-first. A slow route can then still take every thread"
        : null;
  }

  private String whyNotOnMillrace() {
    if (!pools.options().tomcat().enabled()) {
      return "millrace.tomcat.enabled is false";
    }
    return "requests do not run on the starter's pool \"tomcat\". That takes Boot's own embedded"
        + " Tomcat, without virtual threads or an executor of yours";
  }

  private boolean hasMvc() {
    ClassLoader loader = RouteCheck.class.getClassLoader();
    return ClassUtils.isPresent(DISPATCHER, loader)
        && context.getBeanNamesForType(ClassUtils.resolveClassName(DISPATCHER, loader), true, false)
                .length
            > 0;
  }
}
