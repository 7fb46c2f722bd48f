package conanproxy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reports state-change points to conan-proxy. */
public final class Conan {
  private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";

  /** Only a numeric address is taken, since looking up a name could block. */
  private static final String ADDRESS = "((?:" + OCTET + "\\.){3}" + OCTET + "):(\\d{1,5})";

  /** Null unless the program runs under conan-proxy. */
  private static final DatagramChannel MONITOR = open();

  private Conan() {}

  /**
   * Reports that the program has reached a point. Any thread may call it. It never blocks or
   * throws, and it does nothing outside conan-proxy.
   *
   * @param name the point's name
   */
  public static void point(String name) {
    if (MONITOR == null || name == null || name.indexOf('\n') >= 0) {
      return;
    }
    try {
      MONITOR.write(ByteBuffer.wrap(name.getBytes(StandardCharsets.UTF_8)));
    } catch (IOException ignored) {
      // The program must not notice whether the monitor is there.
    }
  }

  private static DatagramChannel open() {
    try {
      String text = System.getenv("CONAN_MONITOR");
      Matcher address = text == null ? null : Pattern.compile(ADDRESS).matcher(text);
      if (address == null || !address.matches()) {
        return null;
      }
      var monitor = new InetSocketAddress(address.group(1), Integer.parseInt(address.group(2)));
      DatagramChannel channel = DatagramChannel.open();
      channel.configureBlocking(false);
      return channel.connect(monitor);
    } catch (IOException | RuntimeException unusable) {
      return null;
    }
  }
}
