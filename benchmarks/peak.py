"""Runs a command, then prints its peak memory in KB. A direct child would inherit the benchmark's."""

import resource
import subprocess
import sys

status = subprocess.call(sys.argv[1:])
print(f"\n{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", end="")
sys.exit(status)
