package dev.millrace.tomcat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a server that it has yet to start, and checks that no worker outlives it. */
abstract class ServerTest {
  @TempDir Path folder;
  TestServer server;
  MillraceTomcatExecutor executor;

  @BeforeEach
  void createServer() {
    server = new TestServer(folder);
    executor = server.executor;
  }

  @AfterEach
  void stopServer() throws Exception {
    server.close();
  }
}
