/** A program that knows Berth only by its installed jars. Schedulers are found at run time. */
module standalone {
  requires dev.berth;
  requires dev.berth.jvm;
}
