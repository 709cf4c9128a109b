package dev.millrace.tomcat;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;

/** One HTTP/1.1 connection. Unlike a library's client, it never reconnects or retries. */
final class Client implements AutoCloseable {
  record Reply(int status, Map<String, String> headers, String body) {}

  private final Socket socket;
  private final BufferedReader in;

  Client(int port) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout(30_000);
    in = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
  }

  Client write(String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(US_ASCII));
    return this;
  }

  Client send(String path) throws IOException {
    return write("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n");
  }

  Reply get(String path) throws IOException {
    return send(path).read();
  }

  Reply read() throws IOException {
    String status = in.readLine();
    if (status == null) {
      throw new EOFException("The server closed the connection");
    }
    Map<String, String> headers = new HashMap<>();
    for (String line = in.readLine(); !line.isEmpty(); line = in.readLine()) {
      String[] pair = line.split(": ", 2);
      headers.put(pair[0], pair[1]);
    }
    StringBuilder body = new StringBuilder();
    for (int left = Integer.parseInt(headers.get("Content-Length")); left > 0; left--) {
      body.append((char) in.read());
    }
    return new Reply(Integer.parseInt(status.substring(9, 12)), headers, body.toString());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
