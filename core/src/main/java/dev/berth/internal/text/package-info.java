/** Reading and checking the names, amounts and files that users write. */
package dev.berth.internal.text;
