package dev.millrace.spring;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file in a folder that changes as a mounted ConfigMap does: by the swap of a symbolic link. */
record ConfigMap(Path folder, String name) {
  Path file() {
    return folder.resolve(name);
  }

  /** Returns the property that makes an application follow it. */
  String property() {
    return "millrace.settings.file=" + file();
  }

  ConfigMap publish(String content) throws IOException {
    Path revision = Files.createTempDirectory(folder, "..revision");
    Files.writeString(revision.resolve(name), content);
    Path link = Files.createSymbolicLink(folder.resolve("..next"), revision.getFileName());
    Files.move(link, folder.resolve("..data"), ATOMIC_MOVE);
    if (!Files.isSymbolicLink(file())) {
      Files.createSymbolicLink(file(), Path.of("..data", name));
    }
    return this;
  }
}
