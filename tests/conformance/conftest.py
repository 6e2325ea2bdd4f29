import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path[:0] = map(str, (HERE, HERE.parent / "views"))
sys.path.append(str(HERE.parents[1] / "examples"))
