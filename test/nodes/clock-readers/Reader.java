import java.time.Instant;

/** Prints its clocks in milliseconds for each line of input, the monotonic one last. */
public class Reader {
  public static void main(String[] args) throws Exception {
    while (System.in.read() >= 0) {
      long monotonic = System.nanoTime() / 1_000_000;
      System.out.println(System.currentTimeMillis() + " " + Instant.now().toEpochMilli() + " " + monotonic);
    }
  }
}
