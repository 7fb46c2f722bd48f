package conanproxy;

import java.util.Arrays;

/** Drives the client in tests, with the arguments THREADS TIMES NAME... */
final class Report {
  private Report() {}

  public static void main(String[] arguments) throws InterruptedException {
    String[] names = Arrays.copyOfRange(arguments, 2, arguments.length);
    Thread[] threads = new Thread[Integer.parseInt(arguments[0])];
    long began = System.nanoTime();
    for (int i = 0; i < threads.length; i++) {
      threads[i] = new Thread(() -> report(Integer.parseInt(arguments[1]), names));
      threads[i].start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
    System.out.println(System.nanoTime() - began + " ns");
  }

  private static void report(int times, String[] names) {
    // An interrupt closes a blocking channel, and must neither close the client's nor be lost.
    Thread.currentThread().interrupt();
    Conan.point(null);
    for (int i = 0; i < times; i++) {
      for (String name : names) {
        Conan.point(name);
      }
    }
    if (!Thread.interrupted()) {
      throw new AssertionError("the interrupt was lost");
    }
  }
}
