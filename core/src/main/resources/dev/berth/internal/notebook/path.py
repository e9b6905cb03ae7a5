"""The start of Jupyter's launcher. JupyterLaunch.java joins kernel.py, use.py and launch.py to it."""
import sys

# python -c imports from the current folder, where a user's random.py would hide the standard module.
sys.path = [entry for entry in sys.path if entry]
