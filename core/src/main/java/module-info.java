/** Gets work onto university GPU clusters. Start at {@link dev.berth.Cluster}. */
@org.jspecify.annotations.NullMarked
module dev.berth {
  requires com.fasterxml.jackson.databind;
  requires com.hierynomus.sshj;
  requires org.apache.commons.compress;
  requires org.apache.commons.io;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.berth;
  exports dev.berth.env;
  exports dev.berth.spi;

  uses dev.berth.spi.LayerFormat;
  uses dev.berth.spi.Scheduler;
}
