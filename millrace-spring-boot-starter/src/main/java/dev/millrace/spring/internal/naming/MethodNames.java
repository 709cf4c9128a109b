package dev.millrace.spring.internal.naming;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/** Names a bean's method as source would: {@code Orders.bill}. */
final class MethodNames {
  private MethodNames() {}

  /** Prefers the bean's class to the declaring one, since several beans may inherit one method. */
  static String of(@Nullable Object bean, Method method) {
    Class<?> declaring = method.getDeclaringClass();
    Class<?> type = bean == null ? declaring : AopProxyUtils.ultimateTargetClass(bean);
    boolean hasOwnName =
        declaring.isAssignableFrom(type)
            && !Proxy.isProxyClass(type)
            && !type.isSynthetic()
            && !type.isAnonymousClass();
    return ClassUtils.getShortName(hasOwnName ? type : declaring) + "." + method.getName();
  }
}
