package dev.millrace.spring;

import java.io.IOException;
import java.nio.file.Path;

/** An application that imports two of Nacos's data ids. */
final class NacosScenario {
  private NacosScenario() {}

  public static void main(String[] args) throws IOException {
    Path home = Path.of(System.getProperty("user.home"));
    System.setProperty("JM.LOG.PATH", home.resolve("logs").toString());
    System.setProperty("JM.SNAPSHOT.PATH", home.resolve("cache").toString());
    System.setProperty("nacos.logging.default.config.enabled", "false");
    // No address server and no cloud identity. Only a RAM role would ask for instance metadata.
    System.setProperty("nacos.use.endpoint.parsing.rule", "false");
    System.setProperty("nacos.use.cloud.namespace.parsing", "false");
    System.setProperty("nacos.use.ram.info.parsing", "false");
    System.setProperty("com.alibaba.nacos.client.local.ip", "127.0.0.1");
    // Otherwise the client calls the port that is 1,000 above the server's.
    System.setProperty("nacos.server.grpc.port.offset", "0");
    MockNacos server = new MockNacos();

    var scenario = new ConfigScenario(server::publish, "shop.properties", "pools.yaml");
    scenario.run(
        "imported data ids",
        scenario.app(
            "spring.application.name=shop",
            "spring.nacos.server-addr=" + server.address(),
            "spring.nacos.config.server-addr=" + server.address(),
            "spring.cloud.nacos.server-addr=" + server.address(),
            "spring.cloud.nacos.config.server-addr=" + server.address(),
            "spring.cloud.compatibility-verifier.enabled=false",
            "spring.config.import=nacos:shop.properties,nacos:pools.yaml"));
    System.exit(0);
  }
}
