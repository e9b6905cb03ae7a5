"""The first part of the launcher, which goes on with kernel.py, use.py and launch.py."""
import sys

# With -c, a user's random.py in the notebook's folder would hide the library's.
sys.path = [entry for entry in sys.path if entry]
