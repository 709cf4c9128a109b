package dev.millrace.agent;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * Loads the agent and its dependencies from a folder of its jar, where the application's loader
 * does not look. Its parent sees only the JDK, so neither side finds the other's libraries.
 */
final class AgentClassLoader extends ClassLoader {
  private static final String FOLDER = "META-INF/millrace-agent/";

  static {
    registerAsParallelCapable();
  }

  /** Open for the life of the JVM, so that a new version can be put in its place. */
  private final JarFile jar;

  AgentClassLoader(JarFile jar) {
    super("millrace-agent", getPlatformClassLoader());
    this.jar = jar;
  }

  /** Ours come first, since the parent also finds whatever is on the application's module path. */
  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (name.startsWith("java.") || jar.getEntry(FOLDER + pathOf(name)) == null) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }

  private static String pathOf(String className) {
    return className.replace('.', '/') + ".class";
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try (InputStream file = open(pathOf(name))) {
      if (file == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = file.readAllBytes();
      return defineClass(name, bytes, 0, bytes.length, Launcher.class.getProtectionDomain());
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  @Override
  public @Nullable InputStream getResourceAsStream(String name) {
    try {
      InputStream own = open(name);
      return own != null ? own : super.getResourceAsStream(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private @Nullable InputStream open(String name) throws IOException {
    JarEntry entry = jar.getJarEntry(FOLDER + name);
    return entry == null ? null : jar.getInputStream(entry);
  }
}
