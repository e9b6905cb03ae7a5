package dev.berth.jvm.internal.code;

import java.nio.ByteBuffer;

/** The JVM's instructions, as far as is needed to step through a method. */
final class Instructions {
  static final int LDC = 18;
  static final int LDC_W = 19;
  static final int LDC2_W = 20;
  static final int GETSTATIC = 178;
  static final int PUTSTATIC = 179;
  static final int INVOKEVIRTUAL = 182;
  static final int INVOKESPECIAL = 183;
  static final int INVOKESTATIC = 184;
  static final int INVOKEINTERFACE = 185;
  static final int INVOKEDYNAMIC = 186;
  static final int NEW = 187;

  private static final int IINC = 132;
  private static final int TABLESWITCH = 170;
  private static final int LOOKUPSWITCH = 171;
  private static final int WIDE = 196;

  /** The length of each opcode's instruction, twenty to a string. It is 0 where it varies. */
  private static final String LENGTHS =
      String.join(
          "",
          "11111111111111112323",
          "32222211111111111111",
          "11111111111111222221",
          "11111111111111111111",
          "11111111111111111111",
          "11111111111111111111",
          "11111111111131111111",
          "11111111111113333333",
          "33333333320011111133",
          "33333553231133110433",
          "55");

  private Instructions() {}

  static int opcode(ByteBuffer code, int at) {
    return Byte.toUnsignedInt(code.get(at));
  }

  /** Returns where the instruction after the one at {@code at} starts. */
  static int next(ByteBuffer code, int at) {
    int opcode = opcode(code, at);
    // A switch's operands start at a multiple of four, and the first is its default.
    int table = ((at + 4) & ~3) + 4;
    return switch (opcode) {
      case TABLESWITCH -> table + 8 + 4 * (code.getInt(table + 4) - code.getInt(table) + 1);
      case LOOKUPSWITCH -> table + 4 + 8 * code.getInt(table);
      case WIDE -> at + (opcode(code, at + 1) == IINC ? 6 : 4);
      default -> at + LENGTHS.charAt(opcode) - '0';
    };
  }
}
