"""Checks a wheel against the files that git knows:  python .ci/check_wheel.py FILE.whl"""

import subprocess
import sys
from zipfile import ZipFile

LINKS = {"islands/rules", "islands/evaluators"}

tracked = subprocess.check_output(["git", "ls-files", "islands", "rules", "evaluators"], text=True).split()
wanted = {f"islands/{name.removeprefix('islands/')}" for name in tracked} - LINKS
held = {name for name in ZipFile(sys.argv[1]).namelist() if ".dist-info/" not in name}
if held != wanted:
    sys.exit(f"{sys.argv[1]} lacks {sorted(wanted - held)}, and should not hold {sorted(held - wanted)}")
