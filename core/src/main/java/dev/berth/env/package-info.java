/** Environments to run commands in: the site's modules, Python venvs and conda environments. */
@NullMarked
package dev.berth.env;

import org.jspecify.annotations.NullMarked;
