package dev.millrace.internal.support;

/** The optional JDK modules, which a runtime that was trimmed with jlink need not have. */
public final class JdkModules {
  private JdkModules() {}

  /** Returns whether the runtime has the module, and Millrace may use it. */
  public static boolean has(String name) {
    Module module = ModuleLayer.boot().findModule(name).orElse(null);
    return module != null && JdkModules.class.getModule().canRead(module);
  }
}
