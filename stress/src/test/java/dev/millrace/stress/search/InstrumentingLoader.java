package dev.millrace.stress.search;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Defines its own copy of the scenarios and of the core, and instruments the core. */
final class InstrumentingLoader extends ClassLoader {
  private static final ClassLoader PARENT = InstrumentingLoader.class.getClassLoader();
  private static final Map<String, byte[]> PREPARED = new ConcurrentHashMap<>();

  InstrumentingLoader() {
    super(PARENT);
    setDefaultAssertionStatus(true);
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith("dev.millrace.")
        || name.substring(0, name.lastIndexOf('.')).equals(getClass().getPackageName())) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    try {
      byte[] bytes = PREPARED.computeIfAbsent(name, InstrumentingLoader::prepare);
      return defineClass(name, bytes, 0, bytes.length);
    } catch (UncheckedIOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private static byte[] prepare(String name) {
    byte[] bytes = classFile(name.replace('.', '/'));
    return name.startsWith("dev.millrace.stress.") ? bytes : PointInserter.instrument(bytes);
  }

  static byte[] classFile(String internalName) {
    try (InputStream in = PARENT.getResourceAsStream(internalName + ".class")) {
      if (in == null) {
        throw new IOException(internalName + " is not on the class path");
      }
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
