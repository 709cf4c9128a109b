package dev.millrace.contract;

import static java.lang.reflect.Modifier.isFinal;
import static java.lang.reflect.Modifier.isProtected;
import static java.lang.reflect.Modifier.isPublic;
import static java.lang.reflect.Modifier.isStatic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.task.TaskFuture;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Our classes have the members of the JDK's, as the running JDK declares them. */
class DropInTest {
  static Stream<Method> publicPoolMethods() {
    return Stream.of(ThreadPoolExecutor.class.getMethods())
        .filter(method -> method.getDeclaringClass() != Object.class)
        .filter(method -> !isStatic(method.getModifiers()));
  }

  /** A method that is left to the JDK would act on the empty pool that we inherit. */
  @ParameterizedTest
  @MethodSource("publicPoolMethods")
  void publicMethodIsOverriddenAndOpenToSubclasses(Method jdks) throws Exception {
    Method ours = MillraceExecutor.class.getMethod(jdks.getName(), jdks.getParameterTypes());

    assertThat(ours.getDeclaringClass().getPackageName()).isEqualTo("dev.millrace");
    assertThat(ours.getReturnType()).isEqualTo(jdks.getReturnType());
    assertThat(ours.getExceptionTypes()).containsExactlyInAnyOrder(jdks.getExceptionTypes());
    assertThat(isFinal(ours.getModifiers())).isFalse();
  }

  @Test
  void constructorsMatch() {
    assertThat(constructorsOf(MillraceExecutor.class))
        .containsAll(constructorsOf(ThreadPoolExecutor.class));
    assertThat(constructorsOf(TaskFuture.class)).containsAll(constructorsOf(FutureTask.class));
  }

  @Test
  void futureHasTheSameOverridableProtectedMethods() {
    assertThat(hooksOf(TaskFuture.class)).isNotEmpty().containsAll(hooksOf(FutureTask.class));
  }

  private static List<List<Class<?>>> constructorsOf(Class<?> type) {
    return Stream.of(type.getDeclaredConstructors())
        .filter(constructor -> isPublic(constructor.getModifiers()))
        .map(Constructor::getParameterTypes)
        .map(List::of)
        .toList();
  }

  private static List<String> hooksOf(Class<?> type) {
    return Stream.of(type.getDeclaredMethods())
        .filter(method -> isProtected(method.getModifiers()) && !isFinal(method.getModifiers()))
        .map(method -> method.toString().replace(type.getName(), ""))
        .toList();
  }
}
