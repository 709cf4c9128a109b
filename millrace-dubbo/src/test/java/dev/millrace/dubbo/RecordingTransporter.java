package dev.millrace.dubbo;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.remoting.ChannelHandler;
import org.apache.dubbo.remoting.Client;
import org.apache.dubbo.remoting.RemotingException;
import org.apache.dubbo.remoting.RemotingServer;
import org.apache.dubbo.remoting.Transporter;
import org.apache.dubbo.remoting.transport.AbstractServer;

/** Notes where Dubbo really listens, which can differ from the address that it reports. */
public final class RecordingTransporter implements Transporter {
  static final Queue<InetSocketAddress> BOUND = new ConcurrentLinkedQueue<>();

  private final Transporter real;

  /** Dubbo puts an extension with such a constructor round each of its own. */
  public RecordingTransporter(Transporter real) {
    this.real = real;
  }

  @Override
  public RemotingServer bind(URL url, ChannelHandler handler) throws RemotingException {
    RemotingServer server = real.bind(url, handler);
    BOUND.add(((AbstractServer) server).getBindAddress());
    return server;
  }

  @Override
  public Client connect(URL url, ChannelHandler handler) throws RemotingException {
    assertThat(url.getHost()).isEqualTo(Loopback.HOST);
    return real.connect(url, handler);
  }
}
