package dev.berth.jvm.internal.pool;

import dev.berth.jvm.internal.launch.RemoteCode;

/**
 * One version of the code that a pool has sent.
 *
 * @param setup a {@link dev.berth.jvm.internal.wire.SlotSetup}
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares or prints it.
record PoolCode(long id, RemoteCode remote, byte[] setup) {}
