package dev.millrace.agent.weave;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.AsmVisitorWrapper;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.dynamic.scaffold.MethodGraph;
import net.bytebuddy.dynamic.scaffold.TypeValidation;
import net.bytebuddy.implementation.Implementation;

/**
 * Adds classes to {@code java.util.concurrent}, and changes the methods of those that are there.
 *
 * <p>It redefines classes from the JDK's own files, and registers no transformer. So other classes
 * load at no cost, and the changes of other agents go round ours, whichever started first: we see a
 * task as the pool does, inside their wrapper.
 */
public final class JdkClasses {
  private static final String PACKAGE = "java.util.concurrent";

  private final Instrumentation instrumentation;

  /** Opens the package to the agent's class loader, and not to the application's. */
  public JdkClasses(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
    instrumentation.redefineModule(
        Executor.class.getModule(),
        Set.of(),
        Map.of(),
        Map.of(PACKAGE, Set.of(JdkClasses.class.getModule())),
        Set.of(),
        Map.of());
  }

  /**
   * Defines a class of {@code hooks}, which nothing may have referred to yet. Adding a jar to the
   * boot class path instead would need a temporary file, and turn class data sharing off.
   */
  public void defineHooks(String simpleName) throws IOException, IllegalAccessException {
    MethodHandles.privateLookupIn(Executor.class, MethodHandles.lookup())
        .defineClass(classFile(PACKAGE + "." + simpleName));
  }

  /** Returns a class with changed methods, for {@link #redefine}. */
  public static ClassDefinition patched(Class<?> type, AsmVisitorWrapper... changes)
      throws IOException {
    byte[] bytes =
        new ByteBuddy()
            .with(TypeValidation.DISABLED)
            .with(MethodGraph.Compiler.ForDeclaredMethods.INSTANCE)
            .with(Implementation.Context.Disabled.Factory.INSTANCE)
            .decorate(
                TypeDescription.ForLoadedType.of(type),
                ClassFileLocator.Simple.of(type.getName(), classFile(type.getName())))
            .visit(new AsmVisitorWrapper.Compound(changes))
            .make()
            .getBytes();
    return new ClassDefinition(type, bytes);
  }

  /** Returns a class as the JDK has it, for {@link #redefine}. */
  public static ClassDefinition original(Class<?> type) throws IOException {
    return new ClassDefinition(type, classFile(type.getName()));
  }

  /** Redefines all of the classes, or none. */
  public void redefine(ClassDefinition... classes)
      throws ClassNotFoundException, UnmodifiableClassException {
    instrumentation.redefineClasses(classes);
  }

  private static byte[] classFile(String name) throws IOException {
    String path = "/" + name.replace('.', '/') + ".class";
    try (InputStream file = JdkClasses.class.getResourceAsStream(path)) {
      return Objects.requireNonNull(file, path).readAllBytes();
    }
  }
}
