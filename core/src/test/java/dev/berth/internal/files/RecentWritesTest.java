package dev.berth.internal.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Command;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.rundir.RecentWrites;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import org.junit.jupiter.api.Test;

class RecentWritesTest extends LocalFilesFixture {
  @Test
  void aCommandRefreshesTheFoldersThatTheClientHasJustWritten() {
    RecentWrites writes = new RecentWrites();
    new LinkFiles(host, host::link, writes, reporter()).write(remote + "/a b/file", "text");
    String script = writes.lines() + CommandScript.render(host, Command.of("true"));

    Reply traced = host.run(Script.line("set -x\n" + script));

    assertThat(traced.ok()).isTrue();
    assertThat(traced.stderr()).contains("berth_refresh '" + remote + "/a b'");
  }
}
