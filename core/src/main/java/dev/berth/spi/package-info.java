/** What a scheduler or an environment implements. Experimental: it may change between releases. */
@NullMarked
package dev.berth.spi;

import org.jspecify.annotations.NullMarked;
