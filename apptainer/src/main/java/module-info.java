/** Berth's environment that runs in an Apptainer container. */
module dev.berth.apptainer {
  requires transitive dev.berth;
  requires static org.jspecify;

  exports dev.berth.apptainer;

  provides dev.berth.spi.LayerFormat with
      dev.berth.apptainer.ApptainerJson.Format;
}
