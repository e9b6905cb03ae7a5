package dev.berth.internal.transport.ssh.sshj;

import com.hierynomus.sshj.transport.cipher.GcmCiphers;
import dev.berth.internal.util.Threads;
import java.util.concurrent.atomic.AtomicInteger;
import net.schmizz.sshj.transport.cipher.Cipher;

/**
 * Makes a JVM's first large transfer as fast as its second. HotSpot uses the CPU's AES and GHASH
 * instructions only after some thousand calls, which in full packets is about 100 MB.
 */
final class CipherWarmUp {
  private static final int LARGE_PACKET = 8192;
  private static final int LARGE_PACKETS_FIRST = 16;
  private static final int CALLS = 12_000;
  private static final int BYTES = 64;
  private static final AtomicInteger largePackets = new AtomicInteger();

  private CipherWarmUp() {}

  /** Starts the warm-up, once, when packets show that a transfer has begun. */
  static void sawPacket(int length) {
    if (length >= LARGE_PACKET
        && largePackets.get() < LARGE_PACKETS_FIRST
        && largePackets.incrementAndGet() == LARGE_PACKETS_FIRST) {
      Threads.execute(CipherWarmUp::encryptSmallPackets);
    }
  }

  private static void encryptSmallPackets() {
    Cipher cipher = GcmCiphers.AES128GCM().create();
    cipher.init(Cipher.Mode.Encrypt, new byte[cipher.getBlockSize()], new byte[cipher.getIVSize()]);
    byte[] packet = new byte[Integer.BYTES + BYTES + cipher.getAuthenticationTagSize()];
    for (int i = 0; i < CALLS; i++) {
      cipher.updateWithAAD(packet, 0, Integer.BYTES, BYTES);
    }
  }
}
