<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>interop</artifactId>
  <name>Millrace under other libraries</name>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <ttl.version>2.14.5</ttl.version>
    <datadog.version>1.68.1</datadog.version>
    <elastic.version>1.55.1</elastic.version>

    <!-- The agent exports nothing and asks no cloud where it is. -->
    <otel.agent>"-javaagent:${project.build.directory}/agents/opentelemetry-javaagent-${otel-agent.version}.jar" -Dotel.traces.exporter=none -Dotel.metrics.exporter=none -Dotel.logs.exporter=none -Dotel.resource.providers.aws.enabled=false -Dotel.resource.providers.azure.enabled=false -Dotel.resource.providers.gcp.enabled=false</otel.agent>
    <ttl.agent>"-javaagent:${project.build.directory}/agents/transmittable-thread-local-${ttl.version}.jar"</ttl.agent>
    <!-- These two send nothing either. What they might still ask goes to a mock that .ci/agents starts. -->
    <datadog.agent>"-javaagent:${project.build.directory}/agents/dd-java-agent-${datadog.version}.jar"
      -Ddd.writer.type=LoggingWriter -Ddd.trace.agent.url=http://127.0.0.1:${mock.port}
      -Ddd.dogstatsd.host=127.0.0.1 -Ddd.dogstatsd.port=${mock.port}
      -Ddd.instrumentation.telemetry.enabled=false -Ddd.remote_configuration.enabled=false
      -Ddd.crashtracking.enabled=false -Ddd.jmxfetch.enabled=false -Ddd.runtime.metrics.enabled=false
      -Ddd.trace.health.metrics.enabled=false -Ddd.trace.stats.computation.enabled=false
      -Ddd.trace.startup.logs=false -Ddd.trace.service.discovery.enabled=false -Ddd.trace.git.metadata.enabled=false
      -Ddd.profiling.enabled=false -Ddd.appsec.enabled=false -Ddd.data.streams.enabled=false
      -Ddd.code.origin.for.spans.enabled=false -Ddd.symbol.database.upload.enabled=false -Ddd.hostname=test
      -Ddd.log.level=warn -Ddd.trace.otel.enabled=true -Ddd.trace.strict.writes.enabled=true</datadog.agent>
    <elastic.agent>"-javaagent:${project.build.directory}/agents/elastic-apm-agent-${elastic.version}.jar"
      -Delastic.apm.disable_send=true -Delastic.apm.server_url=http://127.0.0.1:${mock.port}
      -Delastic.apm.central_config=false -Delastic.apm.cloud_provider=NONE -Delastic.apm.metrics_interval=0s
      -Delastic.apm.hostname=test -Delastic.apm.service_name=test -Delastic.apm.log_level=ERROR</elastic.agent>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-core</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
      <version>33.8.0-jre</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-core</artifactId>
      <version>3.9.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-inprocess</artifactId>
      <version>${grpc.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>${grpc.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-server</artifactId>
      <version>12.1.15</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
      <version>2.0.17</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.3.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-api</artifactId>
      <version>${otel-api.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.alibaba</groupId>
      <artifactId>transmittable-thread-local</artifactId>
      <version>${ttl.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.datadoghq</groupId>
      <artifactId>dd-trace-api</artifactId>
      <version>1.66.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-test-classes</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}/agents</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>io.opentelemetry.javaagent</groupId>
                  <artifactId>opentelemetry-javaagent</artifactId>
                  <version>${otel-agent.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>com.alibaba</groupId>
                  <artifactId>transmittable-thread-local</artifactId>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- Tests tagged "agents" run three times, each in a JVM of its own; the rest run once. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <excludedGroups>agents</excludedGroups>
            </configuration>
          </execution>
          <execution>
            <id>otel</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>agents &amp; !apm</groups>
              <argLine>${quick.start} ${otel.agent} -Dagents=otel</argLine>
              <reportNameSuffix>otel</reportNameSuffix>
            </configuration>
          </execution>
          <execution>
            <id>ttl</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>agents &amp; !apm</groups>
              <argLine>${quick.start} ${ttl.agent} -Dagents=ttl</argLine>
              <reportNameSuffix>ttl</reportNameSuffix>
            </configuration>
          </execution>
          <execution>
            <id>both</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>agents &amp; !apm</groups>
              <argLine>${quick.start} ${ttl.agent} ${otel.agent} -Dagents=otel,ttl</argLine>
              <reportNameSuffix>both</reportNameSuffix>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- For .ci/agents: Datadog's and Elastic's agents, which are slow to start. -->
      <id>apm</id>
      <activation>
        <property>
          <name>mock.port</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>apm</id>
                <phase>compile</phase>
                <goals>
                  <goal>copy</goal>
                </goals>
                <configuration>
                  <outputDirectory>${project.build.directory}/agents</outputDirectory>
                  <artifactItems>
                    <artifactItem>
                      <groupId>com.datadoghq</groupId>
                      <artifactId>dd-java-agent</artifactId>
                      <version>${datadog.version}</version>
                    </artifactItem>
                    <artifactItem>
                      <groupId>co.elastic.apm</groupId>
                      <artifactId>elastic-apm-agent</artifactId>
                      <version>${elastic.version}</version>
                    </artifactItem>
                  </artifactItems>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>datadog</id>
                <configuration>
                  <argLine>${quick.start} ${datadog.agent} -Dagents=datadog</argLine>
                  <reportNameSuffix>datadog</reportNameSuffix>
                </configuration>
              </execution>
              <execution>
                <id>elastic</id>
                <configuration>
                  <argLine>${quick.start} ${elastic.agent} -Dagents=elastic</argLine>
                  <reportNameSuffix>elastic</reportNameSuffix>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
