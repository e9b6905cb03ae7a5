// JShell cuts values to 80 or 1,000 characters, which would cut every table.
// This is no start-up file, because the mode "normal" does not exist yet while those run.
/set mode berth normal -quiet
/set truncation berth 100000000
/set feedback berth
