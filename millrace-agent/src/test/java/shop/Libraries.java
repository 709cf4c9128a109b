package shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/** Uses gRPC, OkHttp and HikariCP on their default pools. */
public final class Libraries {
  private static final List<Object> KEPT = new ArrayList<>();
  private static final Semaphore NEVER = new Semaphore(0);

  private Libraries() {}

  private static final class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String value) {
      return new ByteArrayInputStream(value.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      try {
        return new String(stream.readAllBytes(), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Future<String> hungCall;

  /** Answers some calls, and then hangs in one. */
  static String grpc() throws IOException {
    MethodDescriptor<String, String> method =
        MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("shop/Price")
            .build();
    ServerServiceDefinition service =
        ServerServiceDefinition.builder("shop")
            .addMethod(method, ServerCalls.asyncUnaryCall(Libraries::price))
            .build();
    KEPT.add(InProcessServerBuilder.forName("shop").addService(service).build().start());
    ManagedChannel channel = InProcessChannelBuilder.forName("shop").build();
    KEPT.add(channel);
    String answer = "";
    for (int i = 0; i < 20; i++) {
      answer =
          ClientCalls.blockingUnaryCall(
              channel, method, CallOptions.DEFAULT.withDeadlineAfter(60, SECONDS), "tea");
    }
    hungCall = ClientCalls.futureUnaryCall(channel.newCall(method, CallOptions.DEFAULT), "hang");
    return answer;
  }

  private static void price(String item, StreamObserver<String> reply) {
    try {
      if (item.equals("hang")) {
        NEVER.acquire();
      }
      reply.onNext(item + " costs 3");
    } catch (InterruptedException e) {
      reply.onNext("interrupted");
    }
    reply.onCompleted();
  }

  static String hungCall() throws Exception {
    return hungCall.get();
  }

  /** Makes a call that is answered, which leaves an idle connection, and three that hang. */
  static int okHttp() throws Exception {
    ServerSocket silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    OkHttpClient client =
        new OkHttpClient.Builder()
            .proxy(java.net.Proxy.NO_PROXY)
            .readTimeout(Duration.ZERO)
            .build();
    KEPT.addAll(List.of(silent, client));
    for (int i = 0; i < 3; i++) {
      call(client, silent.getLocalPort());
    }
    return call(client, server.getAddress().getPort()).get();
  }

  private static CompletableFuture<Integer> call(OkHttpClient client, int port) {
    CompletableFuture<Integer> status = new CompletableFuture<>();
    client
        .newCall(new Request.Builder().url("http://127.0.0.1:" + port + "/").build())
        .enqueue(
            new Callback() {
              @Override
              public void onResponse(Call call, Response response) {
                response.close();
                status.complete(response.code());
              }

              @Override
              public void onFailure(Call call, IOException failure) {
                status.completeExceptionally(failure);
              }
            });
    return status;
  }

  private static HikariDataSource database;

  static int hikari() throws Exception {
    database = new HikariDataSource();
    database.setJdbcUrl("jdbc:h2:mem:shop");
    database.setMinimumIdle(1);
    List<Connection> open = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      open.add(database.getConnection());
    }
    for (Connection connection : open) {
      connection.close();
    }
    return open.size();
  }

  static void closeHikari() {
    database.close();
  }
}
