package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.MessageDigest;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides who may read from the console, and who may write to it. */
public final class Access {
  /** A name or an address as it stands in a URL, in lower case. */
  public static final Pattern HOST = Pattern.compile("[a-z0-9._-]+|\\[[0-9a-f.]*:[0-9a-f:.]+]");

  private static final Pattern HOST_AND_PORT = Pattern.compile("(" + HOST + ")(:\\d{1,5})?");
  private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]");
  private static final String BEARER = "Bearer ";

  private final Set<String> extraHosts;
  private final byte @Nullable [] token;

  public Access(Set<String> extraHosts, @Nullable String token) {
    this.extraHosts = Set.copyOf(extraHosts);
    this.token = token == null ? null : token.getBytes(UTF_8);
  }

  boolean isWritable() {
    return token != null;
  }

  /**
   * Refuses an unknown Host, against DNS rebinding: a page elsewhere can point its own name at this
   * address, and would then count as the console's origin. Any port is accepted, for tunnels.
   */
  public void checkHost(Headers request, InetAddress arrivedAt) throws HttpException {
    List<String> values = request.getOrDefault("Host", List.of());
    Matcher host =
        HOST_AND_PORT.matcher(values.size() == 1 ? values.get(0).toLowerCase(Locale.ROOT) : "");
    if (!host.matches() || !isOurs(host.group(1), arrivedAt)) {
      throw new HttpException(
          HTTP_FORBIDDEN,
          "The console does not answer to this Host. Use its address, or add the name with"
              + " allowHost.");
    }
  }

  void checkRead(Headers request) throws HttpException {
    if (token == null) {
      return;
    }
    String header = request.getFirst("Authorization");
    if (header == null || !header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      throw new HttpException(HTTP_UNAUTHORIZED, "This console needs its token.");
    }
    // Against timing attacks: its time depends only on the length of the first argument.
    if (!MessageDigest.isEqual(header.substring(BEARER.length()).strip().getBytes(UTF_8), token)) {
      throw new HttpException(HTTP_UNAUTHORIZED, "That is not this console's token.");
    }
  }

  /** Checks what a write needs on top of a read. */
  void checkWrite(Headers request) throws HttpException {
    if (token == null) {
      throw new HttpException(
          HTTP_FORBIDDEN, "This console is read-only, because it has no token.");
    }
    if (isFromAnotherOrigin(request)) {
      throw new HttpException(HTTP_FORBIDDEN, "A page on another origin cannot change a pool.");
    }
  }

  private static boolean isFromAnotherOrigin(Headers request) {
    // Sec-Fetch-Site is right behind a proxy too, but browsers send it only over HTTPS or loopback.
    String site = request.getFirst("Sec-Fetch-Site");
    if (site != null) {
      return !site.equals("same-origin");
    }
    String origin = request.getFirst("Origin");
    String host = request.getFirst("Host");
    return origin != null
        && !origin.equalsIgnoreCase("http://" + host)
        && !origin.equalsIgnoreCase("https://" + host);
  }

  private boolean isOurs(String host, InetAddress arrivedAt) {
    if (LOOPBACK.contains(host) || extraHosts.contains(host)) {
      return true;
    }
    if (!host.startsWith("[")) {
      return host.equals(arrivedAt.getHostAddress());
    }
    try {
      // An IPv6 address has many spellings. One in brackets is parsed, and never looked up.
      return InetAddress.getByName(host).equals(arrivedAt);
    } catch (UnknownHostException malformed) {
      return false;
    }
  }
}
