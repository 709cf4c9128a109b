package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alibaba.nacos.api.config.remote.request.ConfigBatchListenRequest;
import com.alibaba.nacos.api.config.remote.request.ConfigChangeNotifyRequest;
import com.alibaba.nacos.api.config.remote.request.ConfigQueryRequest;
import com.alibaba.nacos.api.config.remote.response.ConfigChangeBatchListenResponse;
import com.alibaba.nacos.api.config.remote.response.ConfigQueryResponse;
import com.alibaba.nacos.api.grpc.auto.BiRequestStreamGrpc;
import com.alibaba.nacos.api.grpc.auto.Payload;
import com.alibaba.nacos.api.grpc.auto.RequestGrpc;
import com.alibaba.nacos.api.remote.request.ServerCheckRequest;
import com.alibaba.nacos.api.remote.response.HealthCheckResponse;
import com.alibaba.nacos.api.remote.response.Response;
import com.alibaba.nacos.api.remote.response.ServerCheckResponse;
import com.alibaba.nacos.common.remote.client.grpc.GrpcUtils;
import com.alibaba.nacos.shaded.io.grpc.Server;
import com.alibaba.nacos.shaded.io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import com.alibaba.nacos.shaded.io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.DigestUtils;

/** Nacos's gRPC server, as far as its config client needs it, on the gRPC in that client's jar. */
final class MockNacos {
  private final Server server;

  // Guarded by this.
  private final Map<String, String> contents = new HashMap<>();
  private final Map<String, ConfigChangeNotifyRequest> notices = new HashMap<>();
  private final List<StreamObserver<Payload>> clients = new ArrayList<>();

  MockNacos() throws IOException {
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(new Requests())
            .addService(new Pushes())
            .build()
            .start();
  }

  String address() {
    return "127.0.0.1:" + server.getPort();
  }

  synchronized void publish(String dataId, String content) {
    contents.put(dataId, content);
    if (notices.containsKey(dataId)) {
      clients.forEach(client -> client.onNext(GrpcUtils.convert(notices.get(dataId))));
    }
  }

  private synchronized Response answer(Object request) {
    if (request instanceof ServerCheckRequest) {
      return new ServerCheckResponse("connection-" + clients.size(), false);
    }
    if (request instanceof ConfigQueryRequest query) {
      return ConfigQueryResponse.buildSuccessResponse(contents.get(query.getDataId()));
    }
    if (request instanceof ConfigBatchListenRequest listen) {
      var outdated = new ConfigChangeBatchListenResponse();
      for (var known : listen.getConfigListenContexts()) {
        String id = known.getDataId();
        notices.put(id, ConfigChangeNotifyRequest.build(id, known.getGroup(), known.getTenant()));
        if (!DigestUtils.md5DigestAsHex(contents.get(id).getBytes(UTF_8)).equals(known.getMd5())) {
          outdated.addChangeConfig(id, known.getGroup(), known.getTenant());
        }
      }
      return outdated;
    }
    return new HealthCheckResponse();
  }

  private synchronized void connect(StreamObserver<Payload> client) {
    clients.add(client);
  }

  private final class Requests extends RequestGrpc.RequestImplBase {
    @Override
    public void request(Payload request, StreamObserver<Payload> client) {
      client.onNext(GrpcUtils.convert(answer(GrpcUtils.parse(request))));
      client.onCompleted();
    }
  }

  /** Keeps each client's stream, and ignores the greeting and the receipts that come on it. */
  private final class Pushes extends BiRequestStreamGrpc.BiRequestStreamImplBase {
    @Override
    public StreamObserver<Payload> requestBiStream(StreamObserver<Payload> client) {
      connect(client);
      return new StreamObserver<>() {
        @Override
        public void onNext(Payload receipt) {}

        @Override
        public void onError(Throwable gone) {}

        @Override
        public void onCompleted() {}
      };
    }
  }
}
