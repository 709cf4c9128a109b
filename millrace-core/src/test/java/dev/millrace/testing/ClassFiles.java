package dev.millrace.testing;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;

/** Reads compiled classes, for tests of what the bytecode does. */
public final class ClassFiles {
  private ClassFiles() {}

  /** Returns the folder into which a class was compiled. */
  public static Path folderOf(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  /** Returns the classes that were compiled together with the given one, by internal name. */
  public static Map<String, ClassNode> beside(Class<?> type)
      throws IOException, URISyntaxException {
    Map<String, ClassNode> classes = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folderOf(type).resolve("dev"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        ClassNode node = new ClassNode();
        new ClassReader(Files.readAllBytes(file)).accept(node, ClassReader.SKIP_FRAMES);
        classes.put(node.name, node);
      }
    }
    return classes;
  }
}
