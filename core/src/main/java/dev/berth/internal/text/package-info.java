/** Reading and checking the names, amounts and files that users write. */
@NullMarked
package dev.berth.internal.text;

import org.jspecify.annotations.NullMarked;
